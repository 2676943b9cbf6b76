// GHASH's field, GF(2^128) (NIST SP 800-38D).
#pragma once

#include "kernels/aead/aead.h"
#include "kernels/aead/carryless.h"

namespace gpucrypt::kernels {

// An element is four big-endian words. Word i holds x^(32 i) in its top bit, so that multiplying by
// x is a shift to the right.
class Ghash {
 public:
  static constexpr unsigned words = 4;

  GPUCRYPT_FN static Element one() { return {{0x80000000}}; }

  GPUCRYPT_FN static Element from_unit(const Unit& u) {
    return {{byte_swap(u.w[0]), byte_swap(u.w[1]), byte_swap(u.w[2]), byte_swap(u.w[3])}};
  }

  GPUCRYPT_FN static Element add(const Element& a, const Element& b) {
    return {{a.w[0] ^ b.w[0], a.w[1] ^ b.w[1], a.w[2] ^ b.w[2], a.w[3] ^ b.w[3]}};
  }

  // `a` if `bit` is 1, and zero if it is 0.
  GPUCRYPT_FN static Element times_bit(const Element& a, uint32_t bit) {
    return {{a.w[0] & -bit, a.w[1] & -bit, a.w[2] & -bit, a.w[3] & -bit}};
  }

  // For an exponent of 1 to 32.
  GPUCRYPT_FN static Element times_x(const Element& a, unsigned exponent) {
    uint32_t product[5];
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i <= words; ++i) {
      product[i] = pair(i > 0 ? a.w[i - 1] : 0, i < words ? a.w[i] : 0) >> exponent;
    }
    return reduce(product);
  }

  GPUCRYPT_FN static Element multiply(const Element& a, const Element& b) {
    const auto [first, last, both] = three_products(pair(a.w[0], a.w[1]), pair(a.w[2], a.w[3]),
                                                    pair(b.w[0], b.w[1]), pair(b.w[2], b.w[3]));
    const uint64_t shared = first.low ^ last.high;
    const uint64_t parts[5] = {first.high, shared ^ both.high ^ first.high,
                               shared ^ both.low ^ last.low, last.low, 0};
    // The product of two reflected numbers has 255 bits, and so stands one place too low.
    uint32_t product[8];
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4; ++i) {
      product[2 * i] = parts[i] >> 31;
      product[2 * i + 1] = pair(parts[i], parts[i + 1] >> 32) >> 31;
    }
    return reduce(product);
  }

  GPUCRYPT_FN static Element multiply_add(const Element& a, const Element& b, const Unit& unit,
                                          bool /*has_start*/) {
    return add(multiply(a, b), from_unit(unit));
  }

  // By x^128 = 1 + x + x^2 + x^7.
  template <unsigned Words>
  GPUCRYPT_FN static Element reduce(uint32_t (&product)[Words]) {
    GPUCRYPT_UNROLL
    for (unsigned i = Words - 1; i >= words; --i) {
      const uint32_t over = product[i];
      product[i - 4] ^= over ^ over >> 1 ^ over >> 2 ^ over >> 7;
      product[i - 3] ^= over << 31 ^ over << 30 ^ over << 25;
    }
    return {{product[0], product[1], product[2], product[3]}};
  }

  GPUCRYPT_FN static Unit lengths(uint64_t aad_size, uint64_t size) {
    return reverse_bytes(join_halves(8 * size, 8 * aad_size));
  }

  GPUCRYPT_FN static Unit tag(const Element& sum, const Unit& mask) {
    return mask ^ Unit {
      { byte_swap(sum.w[0]), byte_swap(sum.w[1]), byte_swap(sum.w[2]), byte_swap(sum.w[3]) }
    };
  }

 private:
  GPUCRYPT_FN static uint64_t pair(uint32_t high, uint32_t low) {
    return uint64_t{high} << 32 | low;
  }
};

// The counter block that masks the tag; the data's follow it.
GPUCRYPT_FN Unit gcm_first_counter(const Element& key, const uint8_t* nonce, unsigned size) {
  if (size == 12)
    return load_unit(nonce, size) ^ Unit {
      { 0, 0, 0, byte_swap(1) }
    };
  Element sum = {};
  GPUCRYPT_NO_UNROLL
  for (unsigned done = 0; done < size + unit_size; done += unit_size) {
    const Unit unit = done < size ? load_unit(nonce + done, smaller(size - done, unit_size))
                                  : Ghash::lengths(0, size);
    sum = Ghash::multiply(Ghash::add(sum, Ghash::from_unit(unit)), key);
  }
  return Ghash::tag(sum, {});
}

}  // namespace gpucrypt::kernels
