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
  // Reverses the words, which makes an element one reflected number of 128 bits, and back.
  static constexpr int reversed = 0x1b;

  // The product of two reflected numbers stands one place too low, so `b` is first divided by x.
  // The product's low half is then cancelled, 64 bits at a time, by multiples of the modulus.
  [[gnu::target("pclmul")]] static Element by_instruction(const Element& a, const Element& b) {
    const __m128i x = load(a);
    const __m128i given = load(b);
    const __m128i overflow = _mm_shuffle_epi32(_mm_srai_epi32(given, 31), 0xff) & modulus();
    const __m128i y =
        _mm_slli_epi64(given, 1) ^ _mm_slli_si128(_mm_srli_epi64(given, 63), 8) ^ overflow;
    const __m128i middle = _mm_clmulepi64_si128(x, y, 0x01) ^ _mm_clmulepi64_si128(x, y, 0x10);
    const __m128i product = cancel(cancel(_mm_clmulepi64_si128(x, y, 0x00)) ^ middle) ^
                            _mm_clmulepi64_si128(x, y, 0x11);
    Element result = {};
    _mm_storeu_si128(reinterpret_cast<__m128i*>(result.w), _mm_shuffle_epi32(product, reversed));
    return result;
  }

  [[gnu::target("pclmul")]] static __m128i cancel(__m128i low) {
    return _mm_shuffle_epi32(low, 0x4e) ^ _mm_clmulepi64_si128(low, modulus(), 0x10);
  }

  static __m128i modulus() { return _mm_set_epi64x(static_cast<int64_t>(uint64_t{0xc2} << 56), 1); }

  static __m128i load(const Element& element) {
    return _mm_shuffle_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(element.w)),
                             reversed);
  }
};
#else
using HostGhash = kernels::Ghash;
#endif

}  // namespace gpucrypt
