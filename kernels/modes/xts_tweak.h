// How XTS's tweak moves through a data unit. Block i's tweak is the first one times x^i, and the
// two standards differ in how they write that polynomial. Each is a type with:
//   step(tweak, blocks)    for 0 to 32 blocks
//   jump(tweak, blocks)    for fewer than 2^20, and much slower
#pragma once

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

// Arithmetic modulo x^128 + x^7 + x^2 + x + 1, with bit i of a Unit the coefficient of x^i.
namespace xts_field {

// Multiplies by x^bits, for 0 to 32 bits.
GPUCRYPT_FN Unit shift(const Unit& a, unsigned bits) {
  const uint64_t low = low_half(a);
  const uint64_t high = high_half(a);
  const uint64_t over = high >> 32 >> (32 - bits);
  return join_halves((low << bits) ^ over ^ (over << 1) ^ (over << 2) ^ (over << 7),
                     (high << bits) | (low >> 32 >> (32 - bits)));
}

GPUCRYPT_FN Unit multiply(const Unit& a, Unit b) {
  Unit product{};
  GPUCRYPT_NO_UNROLL
  for (unsigned bit = 0; bit < 128; ++bit) {
    const uint32_t mask = 0 - (b.w[3] >> 31);
    product = shift(product, 1) ^ Unit {
      { a.w[0] & mask, a.w[1] & mask, a.w[2] & mask, a.w[3] & mask }
    };
    b = join_halves(low_half(b) << 1, high_half(b) << 1 | low_half(b) >> 63);
  }
  return product;
}

// Puts a zero after each bit, which squares a polynomial.
GPUCRYPT_FN uint64_t spread(uint32_t word) {
  uint64_t bits = word;
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

GPUCRYPT_FN Unit square(const Unit& a) {
  const Unit high = join_halves(spread(a.w[2]), spread(a.w[3]));
  return join_halves(spread(a.w[0]), spread(a.w[1])) ^ high ^ shift(high, 1) ^ shift(high, 2) ^
         shift(high, 7);
}

// x^exponent, for a public exponent below 2^20: a sector has no more blocks.
GPUCRYPT_FN Unit power_of_x(uint32_t exponent) {
  Unit power{{1, 0, 0, 0}};
  GPUCRYPT_NO_UNROLL
  for (int bit = 19; bit >= 0; --bit) power = shift(square(power), exponent >> bit & 1);
  return power;
}

}  // namespace xts_field

// IEEE 1619: each byte's lowest bit comes first.
struct IeeeTweak {
  GPUCRYPT_FN static Unit step(const Unit& tweak, unsigned blocks) {
    return xts_field::shift(tweak, blocks);
  }

  GPUCRYPT_FN static Unit jump(const Unit& tweak, uint32_t blocks) {
    return xts_field::multiply(tweak, xts_field::power_of_x(blocks));
  }
};

// GB/T 17964-2021: each byte's highest bit comes first, as in GCM.
struct GbTweak {
  // As a big-endian number, the tweak is the mirror image of IEEE's.
  GPUCRYPT_FN static Unit step(const Unit& tweak, unsigned blocks) {
    const Unit number = reverse_bytes(tweak);
    const uint64_t low = low_half(number);
    const uint64_t high = high_half(number);
    const uint64_t over = low << 32 << (32 - blocks);
    return reverse_bytes(
        join_halves((low >> blocks) | (high << 32 << (32 - blocks)),
                    (high >> blocks) ^ over ^ (over >> 1) ^ (over >> 2) ^ (over >> 7)));
  }

  GPUCRYPT_FN static Unit jump(const Unit& tweak, uint32_t blocks) {
    return mirror_each_byte(IeeeTweak::jump(mirror_each_byte(tweak), blocks));
  }

 private:
  GPUCRYPT_FN static Unit mirror_each_byte(Unit unit) {
    GPUCRYPT_UNROLL
    for (uint32_t& word : unit.w) {
      word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
      word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
      word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    }
    return unit;
  }
};

}  // namespace gpucrypt::kernels
