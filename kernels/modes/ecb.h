#pragma once

#include "kernels/modes/block_cipher.h"
#include "kernels/modes/warps.h"

namespace gpucrypt::kernels {

template <class Cipher>
struct Ecb : ModeOver<Cipher> {
  static_assert(is_team_size(Cipher::threads));

  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Units units(params.span);
    const uint32_t count = units.count();
    const uint32_t stride = block_count() * params.team;
    uint32_t i =
        thread_index() < params.team ? interleaved_warp() * warp_size + lane_index() : count;
    // Each load is issued a step ahead of its use; the first one overlaps filling the tables.
    Unit next = units.load(i);
    Cipher cipher(params.key);
    GPUCRYPT_NO_UNROLL
    for (; i < count; i += stride) {
      const Unit data = next;
      next = units.load(i + stride);
      units.store(i, cipher(data));
    }
    cipher.finish();
  }
};

}  // namespace gpucrypt::kernels
