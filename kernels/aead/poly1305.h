// Poly1305's field, the integers modulo 2^130 - 5 (RFC 8439).
#pragma once

#include "kernels/aead/aead.h"

namespace gpucrypt::kernels {

// An element is five limbs of 26 bits, lowest first. Limb 1 may be a few units over.
class Poly1305 {
 public:
  static constexpr unsigned words = 5;

  GPUCRYPT_FN static Element one() { return {{1}}; }

  GPUCRYPT_FN static Element key_from(const Unit& r) {
    const Unit clamped = {
        {r.w[0] & 0x0fffffff, r.w[1] & 0x0ffffffc, r.w[2] & 0x0ffffffc, r.w[3] & 0x0ffffffc}};
    return reduce([&](unsigned i, uint64_t carry) { return carry + part_of(clamped, false, i); });
  }

  GPUCRYPT_FN static Element from_unit(const Unit& unit) {
    return reduce([&](unsigned i, uint64_t carry) { return carry + part_of(unit, true, i); });
  }

  GPUCRYPT_FN static Element add(const Element& a, const Element& b) {
    return reduce([&](unsigned i, uint64_t carry) { return carry + a.w[i] + b.w[i]; });
  }

  GPUCRYPT_FN static Element multiply(const Element& a, const Element& b) {
    return multiply_add(a, b, {}, false);
  }

  // a b + unit. A unit also counts 2^128, once: in the part of it that `has_start`.
  GPUCRYPT_FN static Element multiply_add(const Element& a, const Element& b, const Unit& unit,
                                          bool has_start) {
    return reduce([&](unsigned i, uint64_t column) {
      column += part_of(unit, has_start, i);
      GPUCRYPT_UNROLL
      for (unsigned j = 0; j < words; ++j) {
        column += multiply_wide(a.w[j], j <= i ? b.w[i - j] : 5 * b.w[words + i - j]);
      }
      return column;
    });
  }

  GPUCRYPT_FN static Unit lengths(uint64_t aad_size, uint64_t size) {
    return join_halves(aad_size, size);
  }

  GPUCRYPT_FN static Unit tag(const Element& sum, const Unit& mask) {
    // The sum is at least the modulus if adding 5 carries out of it. Taking the modulus away is
    // then adding 5, since only 128 bits are kept.
    uint32_t over = 5;
    GPUCRYPT_UNROLL
    for (const uint32_t limb : sum.w) over = (over + limb) >> limb_bits;
    uint64_t column = 5 * over + sum.w[0];
    Unit result;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4; ++i) {
      column += (uint64_t{sum.w[i + 1]} << (limb_bits - 6 * i)) + mask.w[i];
      result.w[i] = static_cast<uint32_t>(column);
      column >>= 32;
    }
    return result;
  }

 private:
  static constexpr unsigned limb_bits = 26;
  static constexpr uint32_t limb_mask = (1U << limb_bits) - 1;

  // What a unit adds to column i. Its words go in whole, and the carries split them.
  GPUCRYPT_FN static uint64_t part_of(const Unit& unit, bool has_start, unsigned i) {
    return i < 4 ? uint64_t{unit.w[i]} << (6 * i) : uint64_t{has_start ? 1U << 24 : 0};
  }

  // `column(i, carry)` is under 2^57, and the last one under 2^55, so all carries fit a word.
  template <class Column>
  GPUCRYPT_FN static Element reduce(const Column& column) {
    Element result;
    uint32_t carry = 0;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < words; ++i) {
      const uint64_t value = column(i, carry);
      result.w[i] = static_cast<uint32_t>(value) & limb_mask;
      carry = static_cast<uint32_t>(value >> limb_bits);
    }
    const uint32_t lowest = result.w[0] + 5 * carry;
    result.w[0] = lowest & limb_mask;
    result.w[1] += lowest >> limb_bits;
    return result;
  }
};

}  // namespace gpucrypt::kernels
