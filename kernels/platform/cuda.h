// platform.h for nvcc. The contracts are in emulated.h.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/platform/kernel.h"
#include "kernels/platform/limits.h"

// Only device code is kept, but host-only functions such as key schedules must still parse.
#define GPUCRYPT_FN __host__ __device__ __forceinline__
#define GPUCRYPT_UNROLL _Pragma("unroll")
#define GPUCRYPT_NO_UNROLL _Pragma("unroll 1")
#define GPUCRYPT_TABLE static __constant__ const

// The namespace keeps the entry point apart from a header's declaration of its Kernel.
#define GPUCRYPT_KERNEL_OR(name, fallback, ...)                                                    \
  namespace entry_points {                                                                         \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__::threads, resident_blocks<__VA_ARGS__>) \
      name(const __grid_constant__ __VA_ARGS__::Params params) {                                   \
    if (can_run<__VA_ARGS__>) __VA_ARGS__::run(params);                                            \
  }                                                                                                \
  }                                                                                                \
  static_assert(sizeof(__VA_ARGS__::Params) <= 4096, "CUDA 12.0 allows no more")

namespace gpucrypt::kernels {

#if __CUDA_ARCH__ == 750
constexpr unsigned threads_per_sm = 1024;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
constexpr unsigned threads_per_sm = 2048;
#else
constexpr unsigned threads_per_sm = 1536;
#endif

// ptxas warns of a launch bound that asks for more threads than an SM holds, and ignores it.
template <class Body>
constexpr unsigned resident_blocks = std::min(Body::blocks_per_sm, threads_per_sm / Body::threads);

// A kernel that no card would run is left empty, so that its spills cannot fail the build.
template <class Body>
constexpr bool can_run = __CUDA_ARCH__ < 1200 || Body::shared_bytes <= shared_memory_from_12;

extern __shared__ __align__(16) uint8_t dynamic_shared_memory[];

GPUCRYPT_FN unsigned thread_index() { return threadIdx.x; }
GPUCRYPT_FN unsigned block_index() { return blockIdx.x; }
GPUCRYPT_FN unsigned block_count() { return gridDim.x; }
GPUCRYPT_FN uint8_t* shared_memory() { return dynamic_shared_memory; }
GPUCRYPT_FN void sync_block() { __syncthreads(); }
GPUCRYPT_FN void sync_warp() { __syncwarp(); }
GPUCRYPT_FN uint32_t shuffle(uint32_t word, unsigned lane) { return __shfl_sync(~0U, word, lane); }
GPUCRYPT_FN uint64_t shuffle_wide(uint64_t word, unsigned lane) {
  return __shfl_sync(~0U, word, lane);
}
GPUCRYPT_FN uint32_t atomic_add(uint32_t* word, uint32_t n) { return atomicAdd(word, n); }
GPUCRYPT_FN void memory_fence() { __threadfence(); }

GPUCRYPT_FN uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  // __byte_perm would spend an instruction on masking a selector that is not constant.
  uint32_t result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

GPUCRYPT_FN uint64_t multiply_wide(uint32_t a, uint32_t b) {
  // Left to itself, the compiler widens masked operands first and then has high words to add.
  uint64_t result;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(result) : "r"(a), "r"(b));
  return result;
}

GPUCRYPT_FN uint64_t bits_of(double number) { return __double_as_longlong(number); }
GPUCRYPT_FN double double_with_bits(uint64_t bits) { return __longlong_as_double(bits); }

// After Emmart, Zheng and Weems (ARITH 2018): rounding toward zero cuts the product at bit 52, and
// a second fused multiply-add recovers what was cut off.
GPUCRYPT_FN void split_product(double a, double b, uint64_t& low, uint64_t& high) {
  const double upper = __fma_rz(a, b, 0x1p104);
  low = bits_of(__fma_rz(a, b, (0x1p104 + 0x1p52) - upper));
  high = bits_of(upper);
}

GPUCRYPT_FN uint32_t keep_in_register(uint32_t word) {
  asm volatile("" : "+r"(word));
  return word;
}

GPUCRYPT_FN uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum) { return __dp4a(a, b, sum); }

GPUCRYPT_FN uint32_t byte_swap(uint32_t word) { return __byte_perm(word, 0, 0x0123); }

GPUCRYPT_FN uint32_t rotate_left(uint32_t word, unsigned bits) {
  return __funnelshift_l(word, word, bits);
}

// The compiler must assume that the host changes this, so it keeps the multiplication.
static __constant__ uint32_t opaque_one = 1;

GPUCRYPT_FN uint32_t add_aside(uint32_t a, uint32_t b) { return a * opaque_one + b; }

#if __CUDA_ARCH__ >= 800
GPUCRYPT_FN void copy_async(uint8_t* to, const uint8_t* from, unsigned size) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(size)
               : "memory");
}

GPUCRYPT_FN void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
GPUCRYPT_FN void copy_async(uint8_t* to, const uint8_t* from, unsigned size) {
  *reinterpret_cast<uint4*>(to) = size == 16 ? *reinterpret_cast<const uint4*>(from) : uint4{};
  GPUCRYPT_NO_UNROLL
  for (unsigned i = 0; i < size % 16; ++i) to[i] = from[i];
}

GPUCRYPT_FN void await_copies() {}
#endif

}  // namespace gpucrypt::kernels
