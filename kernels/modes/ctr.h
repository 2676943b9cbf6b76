#pragma once

#include "kernels/modes/keystream.h"

namespace gpucrypt::kernels {

template <class Cipher>
struct Ctr : ModeOver<Cipher> {
  static_assert(Cipher::block_size == 16 && is_team_size(Cipher::threads) &&
                smallest_team % 256 == 0);
  static constexpr unsigned group = 4;

  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Units units(params.span);
    const Range range = share_of(units.count(), block_index(), block_count(), warp_size);
    if constexpr (CachesCounters<Cipher>) {
      // Groups lose at a range's ragged ends, and leave threads idle on a short one. Nor do their
      // lanes always have adjacent units.
      if (params.team == Cipher::threads && is_aligned(params.span) &&
          range.end - range.begin >= 8 * group * Cipher::threads)
        return in_groups(params, units, range);
    }
    uint32_t i = thread_index() < params.team ? range.begin + thread_index() : range.end;
    // The first load overlaps filling the tables.
    Unit data = i < range.end ? units.load(i) : Unit{};
    Cipher cipher(params.key);
    Keystream<Cipher, CounterWidth::bits_128> keystream(cipher, params.iv);
    GPUCRYPT_NO_UNROLL
    while (i < range.end) {
      units.store(i, data ^ keystream.at(i));
      i += params.team;
      if (i < range.end) data = units.load(i);
    }
    cipher.finish();
  }

  // Blocks are numbered here from the last counter that ends in a zero byte. A thread starts
  // each group at a unit that keeps its warp's accesses aligned.
  GPUCRYPT_FN static void in_groups(const CipherParams& params, const Units& units, Range range) {
    using Groups = GroupKeystream<Cipher, CounterWidth::bits_128, group>;
    constexpr unsigned spacing = Groups::spacing;
    const uint32_t lead = params.iv.w[3] >> 24;
    Unit start = params.iv;
    start.w[3] &= 0xffffff;
    const uint32_t own =
        lead + range.begin + thread_index() / spacing * 256 + thread_index() % spacing;
    Cipher cipher(params.key);
    Groups keystream(cipher, start);
    GPUCRYPT_NO_UNROLL
    for (uint32_t block = own; (block & ~255U) < lead + range.end;
         block += group * Cipher::threads) {
      keystream.seek(block);
      GPUCRYPT_NO_UNROLL
      for (unsigned index = 0; index < group; ++index) {
        const uint32_t i = Groups::member(block, index) - lead;
        const bool in_range = i - range.begin < range.end - range.begin;
        const Unit data = in_range ? units.load<Alignment::aligned>(i) : Unit{};
        const Unit pad = keystream.next();
        if (in_range) units.store<Alignment::aligned>(i, data ^ pad);
      }
    }
    cipher.finish();
  }
};

}  // namespace gpucrypt::kernels
