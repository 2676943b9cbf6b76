// The few GPU primitives that kernels use, for nvcc and for the emulated device.
#pragma once

#ifdef __CUDACC__
#include "kernels/platform/cuda.h"
#else
#include "kernels/platform/emulated.h"
#endif

namespace gpucrypt::kernels {

inline constexpr unsigned warp_size = 32;

GPUCRYPT_FN unsigned lane_index() { return thread_index() % warp_size; }
GPUCRYPT_FN unsigned warp_index() { return thread_index() / warp_size; }

GPUCRYPT_FN uint32_t rotate_right(uint32_t word, unsigned bits) {
  return rotate_left(word, 32 - bits);
}

template <class T>
GPUCRYPT_FN constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
GPUCRYPT_FN constexpr T divide_up(T amount, T step) {
  return (amount + step - 1) / step;
}

}  // namespace gpucrypt::kernels
