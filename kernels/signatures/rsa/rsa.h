// What the host and the RSA kernels share.
#pragma once

#include <cstdint>

#include "kernels/platform/kernel.h"

namespace gpucrypt::kernels::rsa {

inline constexpr unsigned most_words = 4096 / 32;

// Each number is big-endian, and starts its array. R is 2^radix_bits for a prime, and the square of
// that for the modulus.
struct KeyRecord {
  struct Prime {
    uint32_t value[most_words / 2];
    uint32_t radix_powers[3][most_words / 2];  // R, R^2 and R^3, modulo the prime
    uint32_t exponent[most_words / 2];         // its CRT exponent, less 1
    uint32_t weight[most_words];  // 1 modulo this prime and 0 modulo the other, times R^3 modulo n
  };

  Prime primes[2];
  uint32_t modulus[most_words];
  uint32_t radix_powers[2][most_words];
  uint64_t public_exponent;
};

// A request has a row of the modulus's size in each of the four arrays of numbers.
struct Params {
  const KeyRecord* keys;
  const uint32_t* key_of_request;
  const uint32_t* inputs;
  const uint32_t* blinding;        // random bits: half a row for each prime
  uint32_t* unchecked = nullptr;   // written by `sign`, and read by `check`
  uint32_t* signatures = nullptr;  // written by `check`; zeros for a wrong one
  uint8_t* verdicts = nullptr;
  uint32_t count;
  uint64_t any_blinding_exponent;  // the bits that are set in any key's public exponent less 1
};

// The kernels for one way of spreading a request over lanes.
struct Variant {
  const Kernel* sign;
  const Kernel* check;
  unsigned requests_per_block;
  unsigned radix_bits;
};

// A launch too small to fill the card gives each request many lanes, and ends sooner. A large one
// gives each few, which then spend less time passing limbs to each other.
struct KeySize {
  unsigned bits;
  Variant for_latency;
  Variant for_throughput;
  Variant for_throughput_in_doubles;
};

extern const KeySize rsa_2048;
extern const KeySize rsa_3072;
extern const KeySize rsa_4096;

}  // namespace gpucrypt::kernels::rsa
