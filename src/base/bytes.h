#pragma once

#include <cstddef>
#include <cstdint>

namespace gpucrypt {

inline constexpr size_t kib = 1024;
inline constexpr size_t mib = 1024 * kib;
inline constexpr size_t gib = 1024 * mib;

constexpr size_t round_up(size_t amount, size_t step) { return (amount + step - 1) / step * step; }
constexpr size_t round_down(size_t amount, size_t step) { return amount / step * step; }

// `out` may be `a`.
void xor_bytes(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size);

// The same as memcpy and xor_bytes, for output too large to stay in a cache. They write past the
// caches, which saves reading each line of `out` before it is overwritten.
void copy_in_bulk(const uint8_t* in, uint8_t* out, size_t size);
void xor_in_bulk(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size);

}  // namespace gpucrypt
