// XTS over many sectors, with ciphertext stealing.
//
// A block first encrypts the tweaks that its segments start with, a thread for each. Then, with
// the tables of the data's direction, each warp of its team takes whole segments.
#pragma once

#include "kernels/modes/block_cipher.h"
#include "kernels/modes/xts_tweak.h"

namespace gpucrypt::kernels {

template <class Cipher, class TweakCipher, class Tweak = IeeeTweak>
struct Xts : ModeOver<Cipher, XtsParams> {
  static_assert(is_team_size(Cipher::threads));

  GPUCRYPT_FN static void run(const XtsParams& params) {
    const uint32_t per_sector = xts_segments(params.sector_size);
    const Range segments = share_of(per_sector * params.sectors, block_index(), block_count(), 1);
    make_tweaks(params, segments, per_sector);
    sync_block();
    Cipher cipher(params.key);
    const uint32_t first =
        thread_index() < params.team ? segments.begin + warp_index() : segments.end;
    GPUCRYPT_NO_UNROLL
    for (uint32_t segment = first; segment < segments.end; segment += params.team / warp_size) {
      const Unit tweak = Tweak::step(params.tweaks[segment], lane_index());
      const uint32_t sector = per_sector == 1 ? segment : segment / per_sector;
      crypt_segment(cipher, params, sector, segment - sector * per_sector, tweak);
    }
    cipher.finish();
  }

  GPUCRYPT_FN static void make_tweaks(const XtsParams& params, Range segments,
                                      uint32_t per_sector) {
    TweakCipher cipher(params.tweak_key);
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = segments.begin + thread_index(); i < segments.end; i += Cipher::threads) {
      Unit tweak = cipher(join_halves(low_half(params.first_sector) + i / per_sector,
                                      high_half(params.first_sector)));
      if (const uint32_t block = i % per_sector * xts_segment_blocks; block != 0) {
        tweak = Tweak::jump(tweak, block);
      }
      params.tweaks[i] = tweak;
    }
    cipher.finish();
  }

  GPUCRYPT_FN static void crypt_segment(const Cipher& cipher, const XtsParams& params,
                                        uint32_t sector, uint32_t segment, Unit tweak) {
    const uint8_t* in = params.in + uint64_t{sector} * params.sector_size;
    uint8_t* out = params.out + uint64_t{sector} * params.sector_size;
    const uint32_t blocks = params.sector_size / unit_size;
    const uint32_t tail = params.sector_size % unit_size;
    const uint32_t end = smaller((segment + 1) * xts_segment_blocks, blocks);
    const uint32_t plain_end = smaller(end, tail == 0 ? blocks : blocks - 1);
    const uint8_t* in_end = params.in + uint64_t{params.sectors} * params.sector_size;

    uint32_t block = segment * xts_segment_blocks + lane_index();
    Unit next = block < end ? load_before(in + block * unit_size, in_end) : Unit{};
    GPUCRYPT_NO_UNROLL
    for (; block < plain_end; block += warp_size) {
      const Unit data = next;
      if (block + warp_size < end) next = load_before(in + (block + warp_size) * unit_size, in_end);
      store_block(out, block, plain_end, cipher(data ^ tweak) ^ tweak);
      tweak = Tweak::step(tweak, warp_size);
    }
    if (block < end) {
      steal(cipher, params.direction, next, tweak, in + blocks * unit_size,
            out + blocks * unit_size, tail);
    }
  }

  // Each lane of the warp whose block is below `end` calls this.
  GPUCRYPT_FN static void store_block(uint8_t* out, uint32_t block, uint32_t end,
                                      const Unit& value) {
    const uint32_t row = block - lane_index();
    if (is_aligned(out) || row + warp_size > end) return store_unit(out + block * unit_size, value);
    MisalignedWriter(out, row).store_row(value);
  }

  // The last whole block and the `tail` bytes at `in`. Decryption swaps the two tweaks.
  GPUCRYPT_FN static void steal(const Cipher& cipher, Direction direction, Unit block,
                                const Unit& tweak, const uint8_t* in, uint8_t* out, unsigned tail) {
    GPUCRYPT_NO_UNROLL
    for (unsigned pass = 0; pass < 2; ++pass) {
      const Unit mask = Tweak::step(tweak, direction == Direction::encrypt ? pass : 1 - pass);
      block = cipher(block ^ mask) ^ mask;
      if (pass == 0) {
        const Unit stolen = keep_first(block, tail);
        block = block ^ stolen ^ load_unit(in, tail);
        store_unit(out, stolen, tail);
      }
    }
    store_unit(out - unit_size, block);
  }
};

}  // namespace gpucrypt::kernels
