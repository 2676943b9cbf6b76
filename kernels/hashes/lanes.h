// A vector of words for the CPU, with the operations that BLAKE3 needs of a word.
#pragma once

#include <cstring>
#include <utility>

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels {

template <class Element, unsigned Count>
struct VectorOf {
  using Type [[gnu::vector_size(Count * sizeof(Element))]] = Element;
};

template <unsigned Count>
struct Lanes {
  using Vector = typename VectorOf<uint32_t, Count>::Type;
  using Bytes = typename VectorOf<uint8_t, 4 * Count>::Type;

  Lanes() = default;
  explicit Lanes(uint32_t word) : words(Vector{} + word) {}

  static Lanes of(const Vector& vector) {
    Lanes lanes;
    lanes.words = vector;
    return lanes;
  }

  friend Lanes operator^(const Lanes& a, const Lanes& b) { return of(a.words ^ b.words); }
  friend Lanes add_aside(const Lanes& a, const Lanes& b) { return of(a.words + b.words); }

  friend Lanes rotate_right(const Lanes& x, unsigned bits) {
    // AVX2, which alone has eight lanes, cannot rotate but can shuffle bytes.
    constexpr auto bytes = std::make_integer_sequence<unsigned, 4 * Count>();
    if (Count == 8 && bits == 8) return x.template rotate_bytes<1>(bytes);
    if (Count == 8 && bits == 16) return x.template rotate_bytes<2>(bytes);
    return of(x.words >> bits | x.words << (32 - bits));
  }

  // Turns a square of `Count` vectors over its diagonal.
  template <unsigned Distance = 1>
  static void transpose(Lanes* square) {
    if constexpr (Distance < Count) {
#pragma GCC unroll 16
      for (unsigned row = 0; row < Count; ++row) {
        if ((row & Distance) != 0) continue;
        exchange<Distance>(square[row].words, square[row + Distance].words,
                           std::make_integer_sequence<unsigned, Count>());
      }
      transpose<2 * Distance>(square);
    }
  }

  template <unsigned Distance, unsigned... Lane>
  static void exchange(Vector& a, Vector& b, std::integer_sequence<unsigned, Lane...> /*all*/) {
    const Vector upper =
        __builtin_shufflevector(a, b, ((Lane & Distance) != 0 ? Count + Lane - Distance : Lane)...);
    b = __builtin_shufflevector(a, b, ((Lane & Distance) != 0 ? Count + Lane : Lane + Distance)...);
    a = upper;
  }

  template <unsigned Places, unsigned... Byte>
  Lanes rotate_bytes(std::integer_sequence<unsigned, Byte...> /*all*/) const {
    const auto bytes = reinterpret_cast<Bytes>(words);
    return of(reinterpret_cast<Vector>(
        __builtin_shufflevector(bytes, bytes, (Byte / 4 * 4 + (Byte + Places) % 4)...)));
  }

  Vector words;
};

}  // namespace gpucrypt::kernels
