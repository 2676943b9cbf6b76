// Square and cube roots to 64 binary places, from which most of the hashes' constants come.
#pragma once

#include <cstdint>

namespace gpucrypt::kernels {

struct Root {
  uint32_t whole;
  uint64_t fraction;
};

constexpr uint32_t whole_part_of_power(const Root& root, unsigned degree) {
  const uint64_t factor[3] = {root.fraction & 0xffffffff, root.fraction >> 32, root.whole};
  uint64_t power[7] = {factor[0], factor[1], factor[2]};
  for (unsigned length = 3; length <= 2 * degree; length += 2) {
    uint64_t product[8] = {};
    for (unsigned i = 0; i < length; ++i) {
      for (unsigned j = 0; j < 3; ++j) {
        const uint64_t sum = product[i + j] + power[i] * factor[j];
        product[i + j] = sum & 0xffffffff;
        product[i + j + 1] += sum >> 32;
      }
    }
    for (unsigned i = 0; i < length + 2; ++i) power[i] = product[i];
  }
  return power[2 * degree];
}

// Rounds down. `degree` is 2 or 3, and the root is irrational.
constexpr Root find_root(uint32_t number, unsigned degree) {
  Root root = {1, 0};
  while (whole_part_of_power({root.whole + 1, 0}, degree) < number) ++root.whole;
  for (uint64_t bit = uint64_t{1} << 63; bit != 0; bit /= 2) {
    if (whole_part_of_power({root.whole, root.fraction | bit}, degree) < number) {
      root.fraction |= bit;
    }
  }
  return root;
}

// Counts from prime 0, which is 2.
constexpr uint32_t nth_prime(unsigned index) {
  for (uint32_t number = 2;; ++number) {
    uint32_t divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) ++divisor;
    if (divisor * divisor > number && index-- == 0) return number;
  }
}

// The fraction of a prime's root. A constant for each keeps within compilers' limits on evaluation.
template <unsigned Degree, unsigned Index>
inline constexpr uint64_t prime_root = find_root(nth_prime(Index), Degree).fraction;

}  // namespace gpucrypt::kernels
