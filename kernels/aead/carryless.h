// Products of polynomials over GF(2), in constant time.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels {

struct Product {
  uint64_t high;
  uint64_t low;
};

// What Karatsuba's method needs for (a0, a1) times (b0, b1).
struct ThreeProducts {
  Product first;  // a0 b0
  Product last;   // a1 b1
  Product both;   // (a0 + a1) (b0 + b1)
};

// The instruction came with CUDA 13.3. Only the data-centre chips run it at speed.
#if (__CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000) && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1303

inline constexpr bool has_carryless_instruction = true;

GPUCRYPT_FN Product carryless_multiply(uint64_t a, uint64_t b) {
  Product product;
  asm("clmad.hi.u64 %0, %1, %2, 0;" : "=l"(product.high) : "l"(a), "l"(b));
  asm("clmad.lo.u64 %0, %1, %2, 0;" : "=l"(product.low) : "l"(a), "l"(b));
  return product;
}

GPUCRYPT_FN ThreeProducts three_products(uint64_t a0, uint64_t a1, uint64_t b0, uint64_t b1) {
  return {carryless_multiply(a0, b0), carryless_multiply(a1, b1),
          carryless_multiply(a0 ^ a1, b0 ^ b1)};
}

#else

inline constexpr bool has_carryless_instruction = false;

// Integer products of every fourth bit leave their carries in the gaps.
GPUCRYPT_FN uint64_t carryless_multiply_words(uint32_t a, uint32_t b) {
  constexpr uint32_t comb = 0x11111111;
  uint64_t product = 0;
#if __CUDA_ARCH__ >= 1000
  // Unrolled, this makes the compilers for these cards spill.
  GPUCRYPT_NO_UNROLL
#else
  GPUCRYPT_UNROLL
#endif
  for (unsigned k = 0; k < 4; ++k) {
    uint64_t part = 0;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4; ++i) part ^= multiply_wide(a & comb << i, b & comb << (k - i) % 4);
    product |= part & uint64_t{0x1111111111111111} << k;
  }
  return product;
}

GPUCRYPT_FN Product carryless_multiply(uint64_t a, uint64_t b) {
  const uint64_t high = carryless_multiply_words(a >> 32, b >> 32);
  const uint64_t low = carryless_multiply_words(a, b);
  const uint64_t middle = carryless_multiply_words(a ^ a >> 32, b ^ b >> 32) ^ high ^ low;
  return {high ^ middle >> 32, low ^ middle << 32};
}

// As a loop, this takes a third of the code and far fewer registers.
GPUCRYPT_FN ThreeProducts three_products(uint64_t a0, uint64_t a1, uint64_t b0, uint64_t b1) {
  ThreeProducts products = {};
  GPUCRYPT_NO_UNROLL
  for (unsigned i = 0; i < 3; ++i) {
    products = {products.last, products.both, carryless_multiply(a0, b0)};
    a1 ^= a0;
    a0 ^= a1;
    b1 ^= b0;
    b0 ^= b1;
  }
  return products;
}

#endif

}  // namespace gpucrypt::kernels
