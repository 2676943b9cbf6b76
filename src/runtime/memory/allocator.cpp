#include "src/runtime/memory/allocator.h"

#include <cstdlib>

#include "src/base/process.h"
#include "src/base/secret.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

constexpr size_t alignment = 256;

struct Allocation {
  Place place;
  size_t size;
  std::shared_ptr<device::Device> device = nullptr;
  unsigned generation = fork_generation();
};

// Guarded by inherited_state_lock().
std::map<void*, Allocation>& allocations() {
  static std::map<void*, Allocation>* made = nullptr;
  if (made == nullptr) made = new std::map<void*, Allocation>;
  return *made;
}

std::shared_ptr<device::Device> device_for(Place place, int index) {
  if (place == Place::ordinary) return nullptr;
  if (index >= 0) return current_resources()->devices.gpu_at(index).shared_device();
  std::shared_ptr<device::Device> device;
  const auto find = [&] { device = start_devices()->devices.first_usable().shared_device(); };
  settings().raise_error();
  place == Place::gpu ? find() : (void)attempt(find);
  return device;
}

}  // namespace

void* allocate_for_caller(Place place, size_t size, int index) {
  if (size > PTRDIFF_MAX) throw std::bad_alloc();
  size = std::max<size_t>(size, 1);
  auto device = device_for(place, index);
  void* memory = device != nullptr ? device->allocate(place, size)
                                   : std::aligned_alloc(alignment, round_up(size, alignment));
  if (memory == nullptr) throw std::bad_alloc();
  const std::lock_guard lock(inherited_state_lock());
  allocations()[memory] = {device != nullptr ? place : Place::ordinary, size, std::move(device)};
  return memory;
}

void free_for_caller(void* memory) {
  std::unique_lock lock(inherited_state_lock());
  const auto found = allocations().find(memory);
  if (found == allocations().end()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "this memory is not from gpucrypt_alloc(), or was freed before");
  }
  // A device's memory stays the parent's in a forked child, and may be gone once exit has begun.
  const bool is_ours = found->second.generation == fork_generation() && !is_exiting();
  if (found->second.device != nullptr && !is_ours) return;
  const Allocation allocation = std::move(allocations().extract(found).mapped());
  lock.unlock();
  if (allocation.device == nullptr) {
    wipe(memory, allocation.size);
    return std::free(memory);
  }
  const std::unique_ptr<void, device::Releaser> owner(memory,
                                                      {allocation.device.get(), allocation.place});
  if (allocation.device->was_reset()) return;
  if (allocation.place == Place::pinned) return wipe(memory, allocation.size);
  const auto stream = allocation.device->borrow_stream(nullptr);
  stream->zero(memory, allocation.size);
  stream->synchronize();
}

}  // namespace gpucrypt
