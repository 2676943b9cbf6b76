// Sixteen bytes: what one thread loads or stores at a time.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels {

// The words are as they lie in memory, that is little-endian.
struct __attribute__((aligned(16), may_alias)) Unit {
  uint32_t w[4];
};

inline constexpr unsigned unit_size = sizeof(Unit);

GPUCRYPT_FN Unit operator^(const Unit& a, const Unit& b) {
  return {{a.w[0] ^ b.w[0], a.w[1] ^ b.w[1], a.w[2] ^ b.w[2], a.w[3] ^ b.w[3]}};
}

GPUCRYPT_FN uint64_t low_half(const Unit& u) { return u.w[0] | uint64_t{u.w[1]} << 32; }
GPUCRYPT_FN uint64_t high_half(const Unit& u) { return u.w[2] | uint64_t{u.w[3]} << 32; }

GPUCRYPT_FN Unit join_halves(uint64_t low, uint64_t high) {
  return {{static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
           static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32)}};
}

GPUCRYPT_FN Unit reverse_bytes(const Unit& u) {
  return {{byte_swap(u.w[3]), byte_swap(u.w[2]), byte_swap(u.w[1]), byte_swap(u.w[0])}};
}

GPUCRYPT_FN bool is_aligned(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % unit_size == 0;
}

// Bytes `begin` to `end` of the unit at any address; the others are zero and are not touched.
GPUCRYPT_FN Unit load_bytes(const uint8_t* unit, unsigned begin, unsigned end) {
  uint64_t low = 0;
  uint64_t high = 0;
  GPUCRYPT_NO_UNROLL
  for (unsigned i = begin; i < end; ++i) {
    const uint64_t byte = uint64_t{unit[i]} << (8 * (i % 8));
    low |= i < 8 ? byte : 0;
    high |= i < 8 ? 0 : byte;
  }
  return join_halves(low, high);
}

GPUCRYPT_FN void store_bytes(uint8_t* unit, const Unit& value, unsigned begin, unsigned end) {
  GPUCRYPT_NO_UNROLL
  for (unsigned i = begin; i < end; ++i) {
    unit[i] = static_cast<uint8_t>((i < 8 ? low_half(value) : high_half(value)) >> (8 * (i % 8)));
  }
}

// The first `size` bytes at any address.
GPUCRYPT_FN Unit load_unit(const uint8_t* from, unsigned size = unit_size) {
  if (size == unit_size && is_aligned(from)) return *reinterpret_cast<const Unit*>(from);
  return load_bytes(from, 0, size);
}

GPUCRYPT_FN void store_unit(uint8_t* to, const Unit& value, unsigned size = unit_size) {
  if (size == unit_size && is_aligned(to)) {
    *reinterpret_cast<Unit*>(to) = value;
  } else {
    store_bytes(to, value, 0, size);
  }
}

// Keeps the first `size` bytes, 0 to 15, and clears the rest.
GPUCRYPT_FN Unit keep_first(const Unit& value, unsigned size) {
  const uint64_t mask = (uint64_t{1} << (8 * (size % 8))) - 1;
  return size < 8 ? join_halves(low_half(value) & mask, 0)
                  : join_halves(low_half(value), high_half(value) & mask);
}

}  // namespace gpucrypt::kernels
