// CBC and CFB decryption: each block needs the ciphertext block before it.
//
// Each of the first `runs` warps has a run of units and passes ciphertext along by shuffles, so
// only the unit before a run is read twice. In place, another warp may have overwritten that one:
// save_boundaries has then copied it to `boundaries` first.
#pragma once

#include "kernels/modes/block_cipher.h"
#include "kernels/modes/warps.h"

namespace gpucrypt::kernels {

GPUCRYPT_FN Range chained_run(const Units& units, uint32_t warp, uint32_t runs) {
  return share_of(units.count(), warp, runs, warp_size);
}

enum class Chaining { cbc, cfb };

template <class Cipher, Chaining Mode>
struct ChainedDecrypt : ModeOver<Cipher> {
  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Units units(params.span);
    const uint32_t warp = interleaved_warp();
    const Range run = chained_run(units, warp, params.runs);
    const unsigned lane = lane_index();
    const auto load = [&](uint32_t i) { return i < run.end ? units.load(i) : Unit{}; };

    Unit next = load(run.begin + lane);
    Unit carried = params.iv;
    if (run.begin != 0 && run.begin < run.end) {
      carried = params.boundaries != nullptr ? params.boundaries[warp] : units.load(run.begin - 1);
    }
    Cipher cipher(params.key);
    GPUCRYPT_NO_UNROLL
    for (uint32_t row = run.begin; row < run.end; row += warp_size) {
      const Unit data = next;
      next = load(row + warp_size + lane);
      const Unit previous = previous_blocks(data, carried, lane);
      const Unit plain = Mode == Chaining::cbc ? cipher(data) ^ previous : cipher(previous) ^ data;
      units.store(row + lane, plain);
    }
    cipher.finish();
  }

  // Lane 0 takes `carried`, and keeps the last lane's unit in it for the next row.
  GPUCRYPT_FN static Unit previous_blocks(const Unit& data, Unit& carried, unsigned lane) {
    Unit before{};
    GPUCRYPT_UNROLL
    for (unsigned i = Cipher::block_size == 16 ? 0 : 2; i < 4; ++i) {
      const uint32_t passed = shuffle(data.w[i], lane - 1);
      before.w[i] = lane == 0 ? carried.w[i] : passed;
      carried.w[i] = passed;
    }
    if constexpr (Cipher::block_size == 16) return before;
    return join_halves(high_half(before), low_half(data));
  }
};

template <class Decrypt>
using CbcDecrypt = ChainedDecrypt<Decrypt, Chaining::cbc>;

template <class Encrypt>
using CfbDecrypt = ChainedDecrypt<Encrypt, Chaining::cfb>;

}  // namespace gpucrypt::kernels
