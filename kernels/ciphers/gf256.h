// Arithmetic in GF(2^8), from which S-boxes are generated. It works on the four bytes of a word at
// once and has no branch or table, so it also suits key schedules.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels {

// `Polynomial` is the low byte of the field's modulus.
template <uint32_t Polynomial>
struct Gf256 {
  static constexpr uint32_t ones = 0x01010101;

  GPUCRYPT_FN static constexpr uint32_t twice(uint32_t bytes) {
    return ((bytes & 0x7f7f7f7f) << 1) ^ ((bytes >> 7 & ones) * Polynomial);
  }

  GPUCRYPT_FN static constexpr uint32_t multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (unsigned bit = 0; bit < 8; ++bit, a = twice(a)) product ^= a & ((b >> bit & ones) * 0xff);
    return product;
  }

  // For a public exponent of 1 to 255.
  GPUCRYPT_FN static constexpr uint32_t power(uint32_t bytes, unsigned exponent) {
    uint32_t result = ones;
    for (; exponent != 0; exponent /= 2, bytes = multiply(bytes, bytes)) {
      if (exponent % 2 != 0) result = multiply(result, bytes);
    }
    return result;
  }

  // Zero stays zero.
  GPUCRYPT_FN static constexpr uint32_t invert(uint32_t bytes) { return power(bytes, 254); }
};

// Rotates each byte left by 1 to 7 bits.
GPUCRYPT_FN constexpr uint32_t rotate_bytes(uint32_t bytes, unsigned bits) {
  const uint32_t wrapped = 0x01010101U * ((1U << bits) - 1);
  return ((bytes << bits) & ~wrapped) | ((bytes >> (8 - bits)) & wrapped);
}

}  // namespace gpucrypt::kernels
