// platform.h for the host compiler: the emulated device, and algorithms run directly on the CPU.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/platform/kernel.h"

#define GPUCRYPT_FN inline
#define GPUCRYPT_UNROLL
#define GPUCRYPT_NO_UNROLL

// Declares public constants that all lanes of a warp read at the same index.
#define GPUCRYPT_TABLE inline constexpr

// Defines `name`, a Kernel, from a body type (see kernel.h). `fallback` points to the Kernel for
// cards whose shared memory is too small for this one.
#define GPUCRYPT_KERNEL_OR(name, fallback, ...) \
  extern const Kernel name;                     \
  constexpr Kernel name = describe_kernel<__VA_ARGS__>(#name, __FILE__, fallback)

namespace gpucrypt::kernels {

unsigned thread_index();
unsigned block_index();
unsigned block_count();

// The block's `shared_bytes` of shared memory, aligned to 16 and holding garbage at first.
uint8_t* shared_memory();

void sync_block();

// All 32 lanes of a warp must make these calls together. `lane` is taken modulo 32.
void sync_warp();
uint32_t shuffle(uint32_t word, unsigned lane);
uint64_t shuffle_wide(uint64_t word, unsigned lane);

// Returns the old value. One thread runs at a time here, so plain code is atomic.
inline uint32_t atomic_add(uint32_t* word, uint32_t n) { return (*word += n) - n; }
inline void memory_fence() {}

// Each nibble of `selector` picks a byte of the result: 0 to 3 from `low`, 4 to 7 from `high`.
inline uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  const auto pick = [&](unsigned place) {
    const uint32_t choice = selector >> (4 * place);
    return ((((choice & 4) != 0 ? high : low) >> (8 * (choice & 3))) & 0xff) << (8 * place);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

inline uint64_t multiply_wide(uint32_t a, uint32_t b) { return uint64_t{a} * b; }

inline uint64_t bits_of(double number) { return std::bit_cast<uint64_t>(number); }
inline double double_with_bits(uint64_t bits) { return std::bit_cast<double>(bits); }

// For whole numbers up to 2^52: their product's low 52 bits added to bits_of(2^52), and the rest of
// it added to bits_of(2^104).
inline void split_product(double a, double b, uint64_t& low, uint64_t& high) {
  const auto product = static_cast<__int128>(static_cast<int64_t>(a)) * static_cast<int64_t>(b);
  low = bits_of(0x1p52) + (static_cast<uint64_t>(product) & ((uint64_t{1} << 52) - 1));
  high = bits_of(0x1p104) + static_cast<uint64_t>(product >> 52);
}

// Hides where a value came from, so that the compiler does not recompute it in every turn of a
// loop.
inline uint32_t keep_in_register(uint32_t word) { return word; }

// Adds to `sum` each byte of `a` times the same byte of `b`.
inline uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum) {
  const auto product = [&](unsigned shift) { return (a >> shift & 0xff) * (b >> shift & 0xff); };
  return sum + product(0) + product(8) + product(16) + product(24);
}

inline uint32_t byte_swap(uint32_t word) { return __builtin_bswap32(word); }

inline uint32_t rotate_left(uint32_t word, unsigned bits) {
  return std::rotl(word, static_cast<int>(bits));
}

// a + b, on the GPU's multiplier: for code that keeps its logic unit full.
inline uint32_t add_aside(uint32_t a, uint32_t b) { return a + b; }

// Starts to fill 16 bytes of shared memory with `size` bytes of global memory, and then zeros.
// Both addresses are aligned to 16. await_copies() waits for the calling thread's copies.
inline void copy_async(uint8_t* to, const uint8_t* from, unsigned size) {
  std::memset(to, 0, 16);
  if (size != 0) std::memcpy(to, from, size);
}
inline void await_copies() {}

}  // namespace gpucrypt::kernels
