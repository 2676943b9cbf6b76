// Two ways to hold a digit, or *limb*, of a large number. Both sum their products in 64-bit
// *columns*, which have room to spare, so that carries can wait until a multiplication has ended.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels::rsa {

// For cards with quick double precision. A limb may be as large as 2^52 itself.
struct DoubleLimbs {
  using Limb = double;
  using Word = uint64_t;  // an integer of a limb's size
  static constexpr unsigned bits = 52;

  // Cards from compute capability 11 on never take these kernels, which would spill there.
#if __CUDA_ARCH__ >= 1100
  static constexpr bool is_compiled = false;
#else
  static constexpr bool is_compiled = true;
#endif

  // multiply_add() adds these to its two columns too. They are the bits of 2^52 and 2^104.
  static constexpr uint64_t low_bias = uint64_t{1023 + 52} << 52;
  static constexpr uint64_t high_bias = uint64_t{1023 + 104} << 52;

  GPUCRYPT_FN static Limb from_integer(Word x) { return double_with_bits(x + low_bias) - 0x1p52; }
  GPUCRYPT_FN static Word to_integer(Limb x) { return bits_of(x + 0x1p52) - low_bias; }

  // A limb's bits as they are, for moving and masking.
  GPUCRYPT_FN static Word raw(Limb x) { return bits_of(x); }
  GPUCRYPT_FN static Limb from_raw(Word x) { return double_with_bits(x); }
  GPUCRYPT_FN static Word from_lane(Word x, unsigned lane) { return shuffle_wide(x, lane); }

  GPUCRYPT_FN static void multiply_add(Limb a, Limb b, uint64_t& column, uint64_t& next_column) {
    uint64_t low = 0;
    uint64_t high = 0;
    split_product(a, b, low, high);
    column += low;
    next_column += high;
  }
};

// For any card. A limb may pass 2^29 by a little.
struct IntegerLimbs {
  using Limb = uint32_t;
  using Word = uint32_t;
  static constexpr unsigned bits = 29;
  static constexpr bool is_compiled = true;
  static constexpr uint64_t low_bias = 0;
  static constexpr uint64_t high_bias = 0;

  GPUCRYPT_FN static Limb from_integer(Word x) { return x; }
  GPUCRYPT_FN static Word to_integer(Limb x) { return x; }
  GPUCRYPT_FN static Word raw(Limb x) { return x; }
  GPUCRYPT_FN static Limb from_raw(Word x) { return x; }
  GPUCRYPT_FN static Word from_lane(Word x, unsigned lane) { return shuffle(x, lane); }

  GPUCRYPT_FN static void multiply_add(Limb a, Limb b, uint64_t& column, uint64_t& /*next*/) {
    column += multiply_wide(a, b);
  }
};

}  // namespace gpucrypt::kernels::rsa
