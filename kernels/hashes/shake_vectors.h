// SHAKE256 on the CPU, for short messages side by side in the lanes of a vector.
#pragma once

#include <cstring>

#include "kernels/hashes/sha3.h"

namespace gpucrypt::kernels {

struct VectorShake256 : Shake<256> {
  static constexpr unsigned width = 8;

  // Lane i of state j is at [i][j].
  struct alignas(64) States : Array<Array<uint64_t, width>, 25> {};

  static void permute_states(States& states);

  // Whether that is much quicker than one state after another, on this CPU.
  static bool has_wide_vectors();

  // Each block is a whole message, with its marker.
  template <unsigned DigestWords>
  static void digest_each(const Array<Block, width>& blocks,
                          Array<Words<DigestWords>, width>& digests) {
    constexpr unsigned rate = Block::count / 2;
    States states;
    for (unsigned i = rate; i < states.count; ++i) states[i] = {};
    for (unsigned j = 0; j < width; ++j) {
      for (unsigned i = 0; i < rate; ++i) {
        states[i][j] = join_words(blocks[j][2 * i], blocks[j][2 * i + 1]);
      }
      states[rate - 1][j] |= uint64_t{1} << 63;
    }
    permute_states(states);
    for (unsigned j = 0; j < width; ++j) {
      for (unsigned i = 0; i < DigestWords / 2; ++i) {
        std::memcpy(&digests[j][2 * i], &states[i][j], sizeof(uint64_t));
      }
    }
  }
};

}  // namespace gpucrypt::kernels
