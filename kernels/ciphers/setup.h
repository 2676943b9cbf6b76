// What the host needs to generate S-boxes and expand keys.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/ciphers/gf256.h"
#include "kernels/ciphers/rounds.h"

namespace gpucrypt::kernels {

// Multiplies each byte by a matrix of bits, then adds `constant`. Byte i of `matrix`, from the
// lowest, is the image of bit i.
constexpr uint32_t affine(uint32_t bytes, uint64_t matrix, uint8_t constant) {
  uint32_t result = constant * 0x01010101U;
  for (unsigned bit = 0; bit < 8; ++bit) {
    result ^= (bytes >> bit & 0x01010101) * static_cast<uint8_t>(matrix >> (8 * bit));
  }
  return result;
}

using SBox = std::array<uint8_t, 256>;

// `substitute` works on the four bytes of a word at once.
constexpr SBox make_box(uint32_t (*substitute)(uint32_t)) {
  SBox box{};
  for (uint32_t first = 0; first < 256; first += 4) {
    const uint32_t images = substitute(first * 0x01010101 + 0x03020100);
    for (unsigned i = 0; i < 4; ++i) box[first + i] = images >> (8 * i);
  }
  return box;
}

// Calls `entry(table, byte)` for every entry.
template <class Entry>
constexpr TableWords tabulate(Entry entry) {
  TableWords tables{};
  for (unsigned i = 0; i < tables.size(); ++i) tables[i] = entry(i / 256, i % 256);
  return tables;
}

// Working values of a key schedule, wiped when they go out of scope.
template <class T>
struct Wiped : T {
  ~Wiped() { explicit_bzero(static_cast<T*>(this), sizeof(T)); }
};

// Up to 16 bytes as big-endian words, padded with zeros.
inline Unit load_big_endian(const uint8_t* bytes, size_t size) {
  return swap_each_word(load_bytes(bytes, 0, std::min<size_t>(size, unit_size)));
}

// Rotates a 128-bit number whose most significant word is first.
inline Unit rotate_left(const Unit& number, unsigned bits) {
  Unit result{};
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned from = i + bits / 32;
    const uint64_t pair = uint64_t{number.w[from % 4]} << 32 | number.w[(from + 1) % 4];
    result.w[i] = pair << (bits % 32) >> 32;
  }
  return result;
}

// Reverses the order of `count` round keys of `width` words each.
inline void reverse_keys(uint32_t* words, size_t count, size_t width) {
  for (size_t i = 0; i < count / 2; ++i) {
    std::swap_ranges(words + i * width, words + (i + 1) * width, words + (count - 1 - i) * width);
  }
}

}  // namespace gpucrypt::kernels
