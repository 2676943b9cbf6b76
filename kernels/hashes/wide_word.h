// 64-bit words, which a GPU holds as two halves.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels {

GPUCRYPT_FN constexpr uint64_t join_words(uint32_t low, uint32_t high) {
  return low | uint64_t{high} << 32;
}

GPUCRYPT_FN constexpr uint32_t low_word(uint64_t wide) { return static_cast<uint32_t>(wide); }
GPUCRYPT_FN constexpr uint32_t high_word(uint64_t wide) { return low_word(wide >> 32); }

// For 0 to 63 bits. `Wide` is uint64_t, or a vector of them.
template <class Wide>
GPUCRYPT_FN Wide rotate_wide_left(const Wide& wide, unsigned bits) {
  return wide << bits | wide >> (-bits % 64);
}

}  // namespace gpucrypt::kernels
