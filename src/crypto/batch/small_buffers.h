// Small things in host memory, packed so that they all reach the device in one copy.
#pragma once

#include <cstring>
#include <utility>

#include "kernels/platform/unit.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

class SmallBuffers {
 public:
  explicit SmallBuffers(transfer::Shared<uint8_t> room) : room_(room) {}

  static size_t room_for(size_t size) { return round_up(size, kernels::unit_size); }

  template <class T>
  transfer::Shared<T> take(size_t count) {
    const size_t offset = std::exchange(used_, used_ + room_for(count * sizeof(T)));
    return {reinterpret_cast<T*>(room_.host + offset), reinterpret_cast<T*>(room_.device + offset)};
  }

  const uint8_t* add(const Input& buffer) {
    const auto place = take<uint8_t>(buffer.size);
    copy(place.host, buffer.data, buffer.size);
    return place.device;
  }

 private:
  // Keys, nonces and tags take two moves that may overlap, which costs far less than a call.
  static void copy(uint8_t* to, const uint8_t* from, size_t size) {
    const auto copy_both_ends = [&](size_t width) {
      std::memcpy(to, from, width);
      std::memcpy(to + size - width, from + size - width, width);
    };
    if (size >= 16 && size <= 32) return copy_both_ends(16);
    if (size >= 8 && size < 16) return copy_both_ends(8);
    if (size != 0) std::memcpy(to, from, size);
  }

  transfer::Shared<uint8_t> room_;
  size_t used_ = 0;
};

}  // namespace gpucrypt
