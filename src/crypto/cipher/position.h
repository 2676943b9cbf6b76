// Where a cipher is in its message. With the key, this is all that a route needs to go on.
#pragma once

#include <array>
#include <cstring>

#include "kernels/modes/block_cipher.h"
#include "src/algorithms/algorithm.h"

namespace gpucrypt {

using kernels::Direction;
using Iv = std::array<uint8_t, 16>;

struct Position {
  // For CTR and ChaCha20, the counter of the block in use. Otherwise what OpenSSL calls the
  // updated IV: inside a CFB or OFB block, that holds keystream.
  Iv iv{};
  unsigned used = 0;  // bytes of the block in use
};

inline bool is_counter_mode(Mode mode) { return mode == Mode::ctr || mode == Mode::chacha20; }

// Whether each block needs the result of the one before, so that there is no kernel.
inline bool is_serial(Mode mode, Direction direction) {
  return mode == Mode::ofb ||
         ((mode == Mode::cbc || mode == Mode::cfb) && direction == Direction::encrypt);
}

// What the cipher underneath turns out at a time: always a power of two.
inline unsigned inner_block_size(const Algorithm& algorithm) {
  return algorithm.mode == Mode::chacha20 ? 64 : algorithm.cipher->block_size;
}

// CTR counts over all 128 bits, big-endian. OpenSSL's ChaCha20 counts over 64, little-endian.
inline void add_blocks(Mode mode, Iv& counter, uint64_t blocks) {
  uint64_t half[2];
  std::memcpy(half, counter.data(), sizeof half);
  if (mode == Mode::chacha20) {
    half[0] += blocks;
  } else {
    const uint64_t low = __builtin_bswap64(half[1]) + blocks;
    if (low < blocks) half[0] = __builtin_bswap64(__builtin_bswap64(half[0]) + 1);
    half[1] = __builtin_bswap64(low);
  }
  std::memcpy(counter.data(), half, sizeof half);
}

// For counter modes.
inline void advance(Mode mode, Position& position, uint64_t bytes) {
  const unsigned bits = mode == Mode::chacha20 ? 6 : 4;
  const uint64_t total = position.used + bytes;
  add_blocks(mode, position.iv, total >> bits);
  position.used = total & ((1U << bits) - 1);
}

}  // namespace gpucrypt
