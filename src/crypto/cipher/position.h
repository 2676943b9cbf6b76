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

// Null where each block needs the result of the one before.
inline const kernels::Kernel* kernel_of(const Algorithm& algorithm, Direction direction) {
  return direction == Direction::encrypt ? algorithm.cipher_kernels.encrypt
                                         : algorithm.cipher_kernels.decrypt;
}

// What the cipher underneath turns out at a time: always a power of two.
inline unsigned inner_block_size(const Algorithm& algorithm) {
  return algorithm.mode.has_counter() ? 1U << algorithm.mode.counter_shift
                                      : algorithm.cipher->block_size;
}

// These two are for modes with a counter.
inline void add_blocks(const CipherMode& mode, Iv& counter, uint64_t blocks) {
  uint64_t half[2];
  std::memcpy(half, counter.data(), sizeof half);
  if (mode.counter == Counter::little_endian_64) {
    half[0] += blocks;
  } else {
    const uint64_t low = __builtin_bswap64(half[1]) + blocks;
    if (low < blocks) half[0] = __builtin_bswap64(__builtin_bswap64(half[0]) + 1);
    half[1] = __builtin_bswap64(low);
  }
  std::memcpy(counter.data(), half, sizeof half);
}

inline void advance(const CipherMode& mode, Position& position, uint64_t bytes) {
  const unsigned shift = mode.counter_shift;
  const uint64_t total = position.used + bytes;
  add_blocks(mode, position.iv, total >> shift);
  position.used = total & ((1U << shift) - 1);
}

}  // namespace gpucrypt
