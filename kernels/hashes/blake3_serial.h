// BLAKE3 a block at a time, for batches of short messages.
#pragma once

#include "kernels/hashes/blake3_compress.h"

namespace gpucrypt::kernels {

class Blake3Serial {
  static constexpr unsigned depth = 10;

 public:
  using State = Blake3Chain;
  using Block = Words<16>;
  static constexpr bool big_endian = false;
  static constexpr uint8_t marker = 0;
  static constexpr unsigned least_padding = 0;
  static constexpr unsigned stack_words = depth * State::count;
  static constexpr uint32_t max_size = blake3_chunk_size << depth;

  GPUCRYPT_FN static void absorb(State& state, Block& block, const Position& position) {
    const uint32_t offset = position.offset;
    const uint32_t chunk = offset / blake3_chunk_size;
    const unsigned index = offset / blake3_block_size % blake3_chunk_blocks;
    const uint32_t size = position.last ? position.message_size - offset : blake3_block_size;
    const uint32_t flags =
        blake3_chunk_flags(index, position.last ? index + 1 : blake3_chunk_blocks);
    Blake3Node node = {state, block, chunk, 0, size, flags};

    // A finished subtree waits at each level where the chunk's number has a one. A chunk's end
    // joins those that it completes, and the message's end all of them.
    const uint32_t completed = (flags & blake3_chunk_end) != 0 ? chunk & ~(chunk + 1) : 0;
    uint32_t joining = position.last ? chunk : completed;
    unsigned level = 0;
    for (;; joining &= joining - 1, ++level) {
      if (position.last && joining == 0) node.flags |= blake3_root;
      state = node.next_chain();
      if (joining == 0) break;
      while ((joining >> level & 1) == 0) ++level;
      node = blake3_parent_of({blake3_iv(), 0}, beside_waiting(position.stack, level, state));
    }
    if ((flags & blake3_chunk_end) == 0 || position.last) return;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < State::count; ++i) word_at(position.stack, level, i) = state[i];
    state = blake3_iv();
  }

 private:
  GPUCRYPT_FN static uint32_t& word_at(uint32_t* stack, unsigned level, unsigned i) {
    return stack[(level * State::count + i) * warp_size];
  }

  GPUCRYPT_FN static Block beside_waiting(uint32_t* stack, unsigned level, const State& right) {
    Block children;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < State::count; ++i) {
      children[i] = word_at(stack, level, i);
      children[State::count + i] = right[i];
    }
    return children;
  }
};

}  // namespace gpucrypt::kernels
