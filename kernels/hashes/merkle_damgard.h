// What SHA-1, SHA-2 and SM3 share: big-endian words, and padding that ends in the length.
#pragma once

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels {

// `Compression` has State, Block and compress(State&, Block&).
template <class Compression>
struct MerkleDamgard {
  using State = typename Compression::State;
  using Block = typename Compression::Block;
  static constexpr bool big_endian = true;
  static constexpr uint8_t marker = 0x80;
  static constexpr unsigned least_padding = 1 + sizeof(Block) / 8;
  static constexpr unsigned stack_words = 0;

  GPUCRYPT_FN static void absorb(State& state, Block& block, const Position& position) {
    if (position.last) {
      block[Block::count - 2] = static_cast<uint32_t>(position.message_size >> 29);
      block[Block::count - 1] = static_cast<uint32_t>(position.message_size << 3);
    }
    Compression::compress(state, block);
  }
};

template <class Word>
GPUCRYPT_FN Word choose(Word selector, Word ones, Word zeros) {
  return (selector & ones) | (~selector & zeros);
}

template <class Word>
GPUCRYPT_FN Word majority(Word a, Word b, Word c) {
  return (a & b) | (c & (a | b));
}

}  // namespace gpucrypt::kernels
