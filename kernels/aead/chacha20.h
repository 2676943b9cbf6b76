// ChaCha20 (RFC 8439).
#pragma once

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

inline constexpr unsigned chacha_block_units = 4;

GPUCRYPT_FN void quarter_round(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  d = rotate_left(d ^ (a += b), 16);
  b = rotate_left(b ^ (c += d), 12);
  d = rotate_left(d ^ (a += b), 8);
  b = rotate_left(b ^ (c += d), 7);
}

// As in OpenSSL, the block counter carries into the first word of the nonce.
GPUCRYPT_FN Unit add_to_chacha_counter(const Unit& counter, uint64_t blocks) {
  return join_halves(low_half(counter) + blocks, high_half(counter));
}

GPUCRYPT_FN void chacha_block(const uint32_t* key, const Unit& counter,
                              Unit (&block)[chacha_block_units]) {
  const Unit start[4] = {{{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}},
                         {{key[0], key[1], key[2], key[3]}},
                         {{key[4], key[5], key[6], key[7]}},
                         counter};
  Unit x[4] = {start[0], start[1], start[2], start[3]};
  GPUCRYPT_UNROLL
  for (unsigned pair = 0; pair < 10; ++pair) {
    GPUCRYPT_UNROLL
    for (unsigned c = 0; c < 4; ++c) quarter_round(x[0].w[c], x[1].w[c], x[2].w[c], x[3].w[c]);
    GPUCRYPT_UNROLL
    for (unsigned c = 0; c < 4; ++c) {
      quarter_round(x[0].w[c], x[1].w[(c + 1) % 4], x[2].w[(c + 2) % 4], x[3].w[(c + 3) % 4]);
    }
  }
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < 16; ++i)
    block[i / 4].w[i % 4] = x[i / 4].w[i % 4] + start[i / 4].w[i % 4];
}

// A warp's keystream for four rows of 32 adjacent units, the rows being `stride` units apart. Each
// lane makes one block, and shared memory deals the units out so that data accesses coalesce.
class ChaChaRows {
 public:
  static constexpr unsigned rows = chacha_block_units;
  static constexpr unsigned shared_bytes_per_thread = rows * unit_size;

  GPUCRYPT_FN ChaChaRows(const uint32_t* key, const Unit& counter, unsigned stride)
      : key_(key), counter_(counter), stride_(stride) {}

  // The whole warp calls this. `first` is its first unit, and starts a block.
  GPUCRYPT_FN void make(uint32_t first, Unit (&pads)[rows]) const {
    constexpr unsigned row_blocks = warp_size / rows;
    const unsigned lane = lane_index();
    const uint32_t block = first / rows + lane / row_blocks * (stride_ / rows) + lane % row_blocks;
    deal(block, pads, [lane](unsigned row) { return row * warp_size + spread(lane); });
  }

  // The same where each team of `stride` lanes has a keystream of its own, in adjacent rows.
  GPUCRYPT_FN void make_in_teams(uint32_t first, Unit (&pads)[rows]) const {
    const unsigned rank = lane_index() & (stride_ - 1);
    const unsigned own = rows * (lane_index() - rank) + rank;
    deal(first / rows + rank, pads, [&](unsigned row) { return spread(own + row * stride_); });
  }

  // Clears the keystream from shared memory.
  GPUCRYPT_FN static void finish() {
    for (unsigned row = 0; row < rows; ++row) warp_tile()[row * warp_size + lane_index()] = {};
  }

 private:
  // Makes a block for the warp, and takes back the units that `source(row)` names.
  template <class Source>
  GPUCRYPT_FN void deal(uint32_t block, Unit (&pads)[rows], const Source& source) const {
    chacha_block(key_, add_to_chacha_counter(counter_, block), pads);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < rows; ++i) tile_[spread(rows * lane_index() + i)] = pads[i];
    sync_warp();
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < rows; ++row) pads[row] = tile_[source(row)];
    sync_warp();
  }

  GPUCRYPT_FN static Unit* warp_tile() {
    return reinterpret_cast<Unit*>(shared_memory()) + warp_index() * warp_size * rows;
  }

  // Eight lanes are served together, and meet different banks both when writing and when reading.
  GPUCRYPT_FN static unsigned spread(unsigned unit) { return unit ^ (unit / 8 % 4); }

  const uint32_t* key_;
  Unit counter_;
  unsigned stride_;
  Unit* tile_ = warp_tile();
};

}  // namespace gpucrypt::kernels
