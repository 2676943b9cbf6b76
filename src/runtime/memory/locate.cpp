#include "src/runtime/memory/locate.h"

#include "src/runtime/devices/startup.h"

namespace gpucrypt {
namespace {

// Ordinary memory tells nothing of its extent, but no page of it is shared with another kind.
constexpr size_t page_size = 4 * kib;

}  // namespace

Input Locator::ask(const uint8_t* first, size_t size, const char* what) {
  if (size == 0) return {first, 0};
  const uintptr_t address = address_of(first);
  if (first == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "{} is null", what);
  if (size > PTRDIFF_MAX || address + size < address) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} of {} bytes passes the end of memory", what, size);
  }
  const device::Location found = locate_address(first, size);
  latest_ = oldest_++ % recent_.size();
  if (found.place == Place::ordinary) {
    recent_[latest_] = {.begin = first - address % page_size, .size = page_size};
    return {first, size};
  }
  recent_[latest_] = found;
  const size_t offset = first - found.begin;
  if (offset + size <= found.size) return {first, size, found.place, found.device};
  if (found.place == Place::gpu) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} of {} bytes passes the end of its GPU allocation by {}", what,
         size, offset + size - found.size);
  }
  // The CPU can stage what is only partly pinned.
  return {first, size};
}

}  // namespace gpucrypt
