// What is the same in both fields.
#pragma once

#include "kernels/aead/aead.h"

namespace gpucrypt::kernels {

// For a public exponent.
template <class Field>
GPUCRYPT_FN Element power(Element base, uint64_t exponent) {
  Element result = Field::one();
  GPUCRYPT_NO_UNROLL
  for (; exponent != 0; exponent /= 2, base = Field::multiply(base, base)) {
    if (exponent % 2 != 0) result = Field::multiply(result, base);
  }
  return result;
}

// What consecutive sums of `share` units each add to a sum that goes on for `after` more units.
template <class Field>
GPUCRYPT_FN Element fold(const Element& key, const Element* sums, uint32_t count, uint32_t share,
                         uint64_t after) {
  if (count == 0) return {};
  Element total = sums[0];
  if (count > 1) {
    const Element step = power<Field>(key, share);
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = 1; i < count; ++i) total = Field::add(Field::multiply(total, step), sums[i]);
  }
  return Field::multiply(total, power<Field>(key, after));
}

// `sum` covers the padded AAD and ciphertext.
template <class Field>
GPUCRYPT_FN Unit make_tag(const Element& key, const Unit& mask, const Element& sum,
                          uint64_t aad_size, uint64_t size) {
  const Element lengths = Field::from_unit(Field::lengths(aad_size, size));
  return Field::tag(Field::multiply(Field::add(sum, lengths), key), mask);
}

// One step of Horner's rule with a fixed factor. GHASH has faster types with this interface.
template <class Field>
class FieldStep {
 public:
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN explicit FieldStep(const Element& factor) : factor_(factor) {}

  GPUCRYPT_FN Element operator()(const Element& sum, const Unit& unit, bool has_start) const {
    return Field::multiply_add(sum, factor_, unit, has_start);
  }

  GPUCRYPT_FN void finish() const {}

 private:
  Element factor_;
};

}  // namespace gpucrypt::kernels
