// XTS (IEEE 1619) over many sectors, with ciphertext stealing.
//
// A block first encrypts the tweaks that its segments start with, a thread for each. Then, with
// the tables of the data's direction, each warp of its team takes whole segments.
#pragma once

#include <type_traits>

#include "kernels/modes/block_cipher.h"

namespace gpucrypt::kernels {

// Arithmetic modulo x^128 + x^7 + x^2 + x + 1, with bit i of a Unit the coefficient of x^i.
namespace xts_field {

// Multiplies by x^bits, for 0 to 32 bits.
GPUCRYPT_FN Unit shift(const Unit& a, unsigned bits) {
  const uint64_t low = low_half(a);
  const uint64_t high = high_half(a);
  const uint64_t over = high >> 32 >> (32 - bits);
  return join_halves((low << bits) ^ over ^ (over << 1) ^ (over << 2) ^ (over << 7),
                     (high << bits) | (low >> 32 >> (32 - bits)));
}

GPUCRYPT_FN Unit multiply(const Unit& a, Unit b) {
  Unit product{};
  GPUCRYPT_NO_UNROLL
  for (unsigned bit = 0; bit < 128; ++bit) {
    const uint32_t mask = 0 - (b.w[3] >> 31);
    product = shift(product, 1) ^ Unit {
      { a.w[0] & mask, a.w[1] & mask, a.w[2] & mask, a.w[3] & mask }
    };
    b = join_halves(low_half(b) << 1, high_half(b) << 1 | low_half(b) >> 63);
  }
  return product;
}

// Puts a zero after each bit, which squares a polynomial.
GPUCRYPT_FN uint64_t spread(uint32_t word) {
  uint64_t bits = word;
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

GPUCRYPT_FN Unit square(const Unit& a) {
  const Unit high = join_halves(spread(a.w[2]), spread(a.w[3]));
  return join_halves(spread(a.w[0]), spread(a.w[1])) ^ high ^ shift(high, 1) ^ shift(high, 2) ^
         shift(high, 7);
}

// x^exponent, for a public exponent below 2^20: a sector has no more blocks.
GPUCRYPT_FN Unit power_of_x(uint32_t exponent) {
  Unit power{{1, 0, 0, 0}};
  GPUCRYPT_NO_UNROLL
  for (int bit = 19; bit >= 0; --bit) power = shift(square(power), exponent >> bit & 1);
  return power;
}

}  // namespace xts_field

template <class Cipher, class TweakCipher>
struct Xts : ModeOver<Cipher, XtsParams> {
  static constexpr bool encrypting = std::is_same_v<Cipher, TweakCipher>;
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
      const Unit tweak = xts_field::shift(params.tweaks[segment], lane_index());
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
        tweak = xts_field::multiply(tweak, xts_field::power_of_x(block));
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

    uint32_t block = segment * xts_segment_blocks + lane_index();
    Unit next = block < end ? load_unit(in + block * unit_size) : Unit{};
    GPUCRYPT_NO_UNROLL
    for (; block < plain_end; block += warp_size) {
      const Unit data = next;
      if (block + warp_size < end) next = load_unit(in + (block + warp_size) * unit_size);
      store_unit(out + block * unit_size, cipher(data ^ tweak) ^ tweak);
      tweak = xts_field::shift(tweak, warp_size);
    }
    if (block < end) {
      steal(cipher, next, tweak, in + blocks * unit_size, out + blocks * unit_size, tail);
    }
  }

  // The last whole block and the `tail` bytes at `in`. Decryption swaps the two tweaks.
  GPUCRYPT_FN static void steal(const Cipher& cipher, Unit block, const Unit& tweak,
                                const uint8_t* in, uint8_t* out, unsigned tail) {
    GPUCRYPT_NO_UNROLL
    for (unsigned pass = 0; pass < 2; ++pass) {
      const Unit mask = xts_field::shift(tweak, encrypting ? pass : 1 - pass);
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
