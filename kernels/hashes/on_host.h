// Runs a hash's traits type on the CPU, and describes it to the core.
#pragma once

#include <cstring>

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels {

template <class Hash>
void absorb_on_host(HashState& stored, uint64_t absorbed, const uint8_t* in, size_t size,
                    bool last) {
  constexpr size_t block_size = block_size_of<Hash>;
  const uint64_t end = last ? padded_blocks<Hash>(absorbed, size) * block_size : size;
  typename Hash::State state = load_state<Hash>(stored);
  typename Hash::Block block;
  for (uint64_t at = 0; at < end; at += block_size) {
    block = {};
    if (at < size) std::memcpy(&block, in + at, smaller<size_t>(size - at, block_size));
    if (size - at < block_size) reinterpret_cast<uint8_t*>(&block)[size - at] = Hash::marker;
    for (uint32_t& word : block.words) word = reorder<Hash>(word);
    const bool closes = last && at + block_size == end;
    Hash::absorb(state, block, {absorbed + at, absorbed + size, closes, nullptr});
  }
  for (unsigned i = 0; i < Hash::State::count; ++i) stored[i] = reorder<Hash>(state[i]);
  explicit_bzero(&block, sizeof block);
  explicit_bzero(&state, sizeof state);
}

// The kernel counts a row's blocks in 32 bits.
inline constexpr uint64_t max_serial_row_size = uint64_t{128} << 30;

template <class Hash>
constexpr HashFunction describe_hash(const Kernel& rows, unsigned digest_size,
                                     const typename Hash::State& initial,
                                     uint64_t max_row_size = max_serial_row_size) {
  static_assert(block_size_of<Hash> <= max_hash_block_size);
  HashState stored{};
  for (unsigned i = 0; i < Hash::State::count; ++i) {
    stored[i] = Hash::big_endian ? __builtin_bswap32(initial[i]) : initial[i];
  }
  return {.block_size = block_size_of<Hash>,
          .digest_size = digest_size,
          .state_size = sizeof initial,
          .initial = stored,
          .rows = &rows,
          .max_row_size = max_row_size,
          .absorb_on_host = absorb_on_host<Hash>};
}

}  // namespace gpucrypt::kernels
