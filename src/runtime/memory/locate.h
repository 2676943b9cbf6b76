// Finding out where a caller's buffers are, and checking them.
#pragma once

#include <array>

#include "src/device/buffer.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {

inline uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

inline bool holds(const device::Location& known, const void* data, size_t size) {
  const size_t offset = address_of(data) - address_of(known.begin);
  return offset < known.size && size <= known.size - offset;
}

// Remembers the allocations that it has seen, so that a batch costs few questions to the driver.
// It must not outlive the call.
class Locator {
 public:
  // Throws, naming the buffer as `what`, if it is null or passes the end of its GPU allocation.
  Input input(const void* data, size_t size, const char* what) {
    const auto* first = static_cast<const uint8_t*>(data);
    for (unsigned i = 0; i < recent_.size(); ++i) {
      if (!holds(recent_[i], first, size)) continue;
      latest_ = i;
      return {first, size, recent_[i].place, recent_[i].device};
    }
    return ask(first, size, what);
  }

  Output output(void* data, size_t size, const char* what) {
    const Input found = input(data, size, what);
    return {static_cast<uint8_t*>(data), size, found.place, found.device};
  }

  // The allocation that was met last if it is in `place`, or else one that holds nothing.
  device::Location latest_in(Place place) const {
    return recent_[latest_].place == place ? recent_[latest_] : device::Location{};
  }

 private:
  Input ask(const uint8_t* first, size_t size, const char* what);

  std::array<device::Location, 8> recent_{};
  unsigned oldest_ = 0;
  unsigned latest_ = 0;
};

inline bool overlap(const Input& a, const Input& b) {
  const uintptr_t first = address_of(a.data);
  const uintptr_t second = address_of(b.data);
  return a.data != nullptr && a.size != 0 && b.size != 0 && first < second + b.size &&
         second < first + a.size;
}

inline bool overlap_partly(const Input& in, const Input& out) {
  return in.data != out.data && overlap(in, out);
}

}  // namespace gpucrypt
