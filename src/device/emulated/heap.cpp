#include "src/device/emulated/heap.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "src/base/bytes.h"

namespace gpucrypt::device::emulated {
namespace {

constexpr size_t region_size = 16 * gib;

// With room behind it that AddressSanitizer watches. A multiple of any page size.
size_t footprint(size_t size) { return round_up(size + 1, 64 * kib); }

[[noreturn]] void run_out() {
  throw Fault(Fault::Kind::out_of_memory, "allocating: out of memory");
}

uint8_t* map_pages(size_t size, int protection, int flags) {
  void* memory = mmap(nullptr, size, protection, flags | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) run_out();
  return static_cast<uint8_t*>(memory);
}

}  // namespace

uint8_t* Heap::find_gap(size_t size) {
  if (region_ == nullptr) region_ = map_pages(region_size, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE);
  size_t start = 0;
  for (const auto& [begin, location] : live_) {
    if (location.place != Place::gpu) continue;
    const size_t offset = begin - region_;
    if (offset - start >= size) break;
    start = offset + footprint(location.size);
  }
  if (size > region_size - start) run_out();
  region_used_ = std::max(region_used_, start + size);
  return region_ + start;
}

void* Heap::allocate(Place place, int device, size_t size) {
  if (size >= region_size) run_out();
  const std::lock_guard lock(lock_);
  uint8_t* memory = place == Place::gpu
                        ? find_gap(footprint(size))
                        : map_pages(footprint(size), PROT_READ | PROT_WRITE, MAP_SHARED);
  ASAN_POISON_MEMORY_REGION(memory + size, footprint(size) - size);
  live_[memory] = {place, device, memory, size};
  return memory;
}

void Heap::release(void* memory) noexcept {
  const std::lock_guard lock(lock_);
  const Location location = live_.extract(static_cast<uint8_t*>(memory)).mapped();
  const size_t size = footprint(location.size);
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  location.place == Place::gpu ? madvise(memory, size, MADV_DONTNEED) : munmap(memory, size);
}

void Heap::map(const Location& mapping) {
  const std::lock_guard lock(lock_);
  mappings_[mapping.begin] = mapping;
}

void Heap::unmap(const Location& mapping) noexcept {
  const std::lock_guard lock(lock_);
  mappings_.erase(mapping.begin);
}

Location Heap::locate(const void* address) {
  const auto* byte = static_cast<const uint8_t*>(address);
  const auto last_up_to = [](const auto& all, const uint8_t* end) {
    const auto after = all.upper_bound(end);
    return after == all.begin() ? Location{} : std::prev(after)->second;
  };
  const std::lock_guard lock(lock_);
  const Location mapping = last_up_to(mappings_, byte);
  if (byte < mapping.begin + mapping.size) return mapping;
  const Location whole = last_up_to(live_, byte);
  if (whole.begin == nullptr || byte >= whole.begin + footprint(whole.size)) return {};
  const bool is_divided = last_up_to(mappings_, whole.begin + whole.size).begin >= whole.begin;
  return is_divided ? Location{} : whole;
}

std::vector<Location> Heap::allocations() {
  const std::lock_guard lock(lock_);
  std::vector<Location> all;
  all.reserve(live_.size());
  for (const auto& [begin, location] : live_) all.push_back(location);
  return all;
}

Heap::Access::Access(Heap& heap) {
  const std::lock_guard lock(heap.lock_);
  begin_ = heap.region_;
  size_ = heap.region_used_;
  if (size_ != 0) mprotect(begin_, size_, PROT_READ | PROT_WRITE);
}

Heap::Access::~Access() {
  if (size_ != 0) mprotect(begin_, size_, PROT_NONE);
}

}  // namespace gpucrypt::device::emulated
