// A hash function as the core sees it, and what its kernel takes.
//
// On the device, and on the host too, a hash is a traits type with:
//   State, Block    arrays of 32-bit words; a digest is the first words of the last State
//   big_endian      how those words lie in memory
//   marker          the byte that follows the message
//   least_padding   how many bytes must follow it; zeros fill the block
//   stack_words     scratch that one message needs
//   absorb(State&, Block&, const Position&)    may change the block, and completes the last one
// batch.h and on_host.h are templates over such a type.
#pragma once

#include "kernels/platform/kernel.h"
#include "kernels/platform/pages.h"

namespace gpucrypt::kernels {

template <class Word, unsigned Count>
struct Array {
  static constexpr unsigned count = Count;

  GPUCRYPT_FN constexpr Word& operator[](unsigned i) { return words[i]; }
  GPUCRYPT_FN constexpr const Word& operator[](unsigned i) const { return words[i]; }

  Word words[Count];
};

template <unsigned Count>
using Words = Array<uint32_t, Count>;

// Where a block is in its message.
struct Position {
  uint64_t offset;
  uint64_t message_size;
  bool last;
  uint32_t* stack;  // word i is at stack[i * warp_size]
};

inline constexpr unsigned max_digest_size = 64;

// Any hash's State as it lies in memory, so that it starts with the digest.
using HashState = Words<50>;

// A sponge's block is a part of its state, and the other hashes' blocks are smaller.
inline constexpr unsigned max_hash_block_size = sizeof(HashState);

struct Message {
  const uint8_t* in;
  uint64_t size;
};

// Row i is messages[i]; without those, `base` from offsets[i] to offsets[i + 1]; and without
// those, the ith `row_size` bytes of `base`.
struct Rows {
  const Message* messages;
  const uint64_t* offsets;
  const uint8_t* base;
  uint64_t first_offset;  // the offset at which `base` is
  uint64_t row_size;
  uint32_t count;
};

enum class Ending : uint32_t {
  none,  // one row of whole blocks, whose output is the State
  digest,
  hmac,
};

// Where every row starts from, and how it ends.
struct RowSpec {
  HashState start;
  uint64_t absorbed;  // the bytes behind `start`: whole blocks
  Ending ending;
  uint32_t output_size;
  HashState outer;  // HMAC: after the outer key block
  HashState ended;  // HMAC without padding: `start`, had its block been the message's last
};

struct RowsParams {
  Rows rows;
  uint8_t* out;
  Pages pages;  // if there are any, they are the rows, and have their own place for output
  RowSpec spec;
};

struct HashFunction {
  unsigned block_size;
  unsigned digest_size;
  unsigned state_size;
  HashState initial;

  // Takes RowsParams. A thread does a row, which with `absorbed` is at most `max_row_size` long.
  const Kernel* rows;
  uint64_t max_row_size;

  // One row on the CPU: whole blocks, or with `last` the rest of the message. For BLAKE3, only
  // within the first chunk.
  void (*absorb_on_host)(HashState& state, uint64_t absorbed, const uint8_t* in, size_t size,
                         bool last);
};

template <class Hash>
inline constexpr unsigned block_size_of = sizeof(typename Hash::Block);

// Turns a word of memory into a word of the hash, or back.
template <class Hash>
GPUCRYPT_FN constexpr uint32_t reorder(uint32_t word) {
  return Hash::big_endian ? byte_swap(word) : word;
}

template <class Hash>
GPUCRYPT_FN typename Hash::State load_state(const HashState& stored) {
  typename Hash::State state;
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < Hash::State::count; ++i) state[i] = reorder<Hash>(stored[i]);
  return state;
}

// How many blocks the last `size` bytes of a message make, with the padding.
template <class Hash>
GPUCRYPT_FN uint64_t padded_blocks(uint64_t absorbed, uint64_t size) {
  if (absorbed + size == 0) return 1;
  return divide_up<uint64_t>(size + Hash::least_padding, block_size_of<Hash>);
}

}  // namespace gpucrypt::kernels
