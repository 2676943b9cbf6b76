// GHASH's field on the CPU. A message that goes to a device takes about a hundred products here,
// which without the carry-less multiply cost more than the launch.
#pragma once

#include "kernels/aead/ghash.h"

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

namespace gpucrypt {

#ifdef __x86_64__
class HostGhash : public kernels::Ghash {
 public:
  using Element = kernels::Element;

  static Element multiply(const Element& a, const Element& b) {
    return __builtin_cpu_supports("pclmul") ? by_instruction(a, b) : Ghash::multiply(a, b);
  }

  static Element multiply_add(const Element& a, const Element& b, const kernels::Unit& unit,
                              bool /*has_start*/) {
    return add(multiply(a, b), from_unit(unit));
  }

 private:
  [[gnu::target("pclmul")]] static kernels::Product product(uint64_t a, uint64_t b) {
    const __m128i both = _mm_set_epi64x(static_cast<int64_t>(a), static_cast<int64_t>(b));
    const __m128i result = _mm_clmulepi64_si128(both, both, 1);
    return {static_cast<uint64_t>(result[1]), static_cast<uint64_t>(result[0])};
  }

  [[gnu::target("pclmul")]] static kernels::ThreeProducts products(uint64_t a0, uint64_t a1,
                                                                   uint64_t b0, uint64_t b1) {
    return {product(a0, b0), product(a1, b1), product(a0 ^ a1, b0 ^ b1)};
  }

  [[gnu::flatten, gnu::target("pclmul")]] static Element by_instruction(const Element& a,
                                                                        const Element& b) {
    return multiply_by<products>(a, b);
  }
};
#else
using HostGhash = kernels::Ghash;
#endif

}  // namespace gpucrypt
