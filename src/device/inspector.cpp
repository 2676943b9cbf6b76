#include "src/device/inspector.h"

#include <algorithm>

#include "src/base/process.h"

namespace gpucrypt::device {
namespace {

size_t size_from(const Location& location, const void* address) {
  return location.size - (static_cast<const uint8_t*>(address) - location.begin);
}

}  // namespace

Location Inspector::locate_range(const void* address, size_t size) const {
  Location found = locate(address);
  while (found.may_continue && size_from(found, address) < size) {
    const Location next = locate(found.begin + found.size);
    if (next.place != found.place || next.device != found.device) break;
    found.size += size_from(next, found.begin + found.size);
    found.may_continue = next.may_continue;
    found.host_only |= next.host_only;
  }
  return found;
}

size_t Inspector::contiguous_size(const void* address, size_t size) const {
  const Location found = locate(address);
  const size_t left = found.place == Place::ordinary ? 0 : size_from(found, address);
  // What passes the end of its allocation is left for the device to refuse.
  return left == 0 ? size : std::min(size, left);
}

Location guess_location(const void* address) {
  if (is_readable(address)) return {};
  return {Place::gpu, 0, static_cast<const uint8_t*>(address), PTRDIFF_MAX};
}

}  // namespace gpucrypt::device
