// SHA-3 and SHAKE (FIPS 202). Lane (x, y) of the state is at x + 5y.
#pragma once

#include <utility>

#include "kernels/hashes/hash.h"
#include "kernels/hashes/wide_word.h"

namespace gpucrypt::kernels {

inline constexpr unsigned keccak_rounds = 24;

// Bit 2^j - 1 of each comes from a shift register over x^8 + x^6 + x^5 + x^4 + 1.
constexpr Array<uint64_t, keccak_rounds> make_keccak_constants() {
  Array<uint64_t, keccak_rounds> constants{};
  unsigned shift_register = 1;
  for (uint64_t& constant : constants.words) {
    for (unsigned j = 0; j < 7; ++j) {
      constant |= uint64_t{shift_register & 1} << ((1U << j) - 1);
      shift_register = shift_register << 1 ^ (shift_register >> 7) * 0x171;
    }
  }
  return constants;
}

GPUCRYPT_TABLE auto keccak_constants = make_keccak_constants();

// Where the step pi moves a lane.
constexpr unsigned keccak_destination(unsigned lane) {
  return lane / 5 + 5 * ((2 * (lane % 5) + 3 * (lane / 5)) % 5);
}

// How far the step rho turns it: the triangular numbers, along pi's path from lane 1.
constexpr unsigned keccak_turn(unsigned lane) {
  for (unsigned step = 1, at = 1; step <= 24; ++step, at = keccak_destination(at)) {
    if (at == lane) return step * (step + 1) / 2 % 64;
  }
  return 0;
}

// `Wide` is uint64_t, or on the CPU a vector with a word of each of several states.
template <class Wide = uint64_t>
class Keccak {
 public:
  using Lanes = Array<Wide, 25>;

  GPUCRYPT_FN static void permute_lanes(Lanes& a) {
    GPUCRYPT_NO_UNROLL
    for (unsigned round = 0; round < keccak_rounds; ++round) {
      scramble(a, std::make_integer_sequence<unsigned, 25>());
      a[0] ^= keccak_constants[round];
    }
  }

 private:
  template <unsigned Lane>
  GPUCRYPT_FN static void move_lane(Lanes& to, const Wide& value) {
    constexpr unsigned destination = keccak_destination(Lane);
    constexpr unsigned turn = keccak_turn(Lane);
    to[destination] = rotate_wide_left(value, turn);
  }

  // Theta, rho, pi and chi.
  template <unsigned... Lane>
  GPUCRYPT_FN static void scramble(Lanes& a, std::integer_sequence<unsigned, Lane...> /*all*/) {
    Array<Wide, 5> parity{};
    ((parity[Lane % 5] ^= a[Lane]), ...);
    Lanes b;
    (move_lane<Lane>(
         b, a[Lane] ^ parity[(Lane + 4) % 5] ^ rotate_wide_left(parity[(Lane + 1) % 5], 1)),
     ...);
    ((a[Lane] = b[Lane] ^ (~b[along(Lane, 1)] & b[along(Lane, 2)])), ...);
  }

  GPUCRYPT_FN static constexpr unsigned along(unsigned lane, unsigned steps) {
    return lane / 5 * 5 + (lane + steps) % 5;
  }
};

// The capacity is in bytes. The marker holds the bits that name the function, and the first bit of
// the padding.
template <unsigned Capacity, uint8_t Marker>
struct KeccakSponge {
  using State = Words<50>;
  using Block = Words<State::count - Capacity / 4>;
  static constexpr bool big_endian = false;
  static constexpr uint8_t marker = Marker;
  static constexpr unsigned least_padding = 1;
  static constexpr unsigned stack_words = 0;

  GPUCRYPT_FN static void absorb(State& state, Block& block, const Position& position) {
    if (position.last) block[Block::count - 1] |= 0x80000000;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < Block::count; ++i) state[i] ^= block[i];
    Keccak<>::Lanes lanes;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 25; ++i) lanes[i] = join_words(state[2 * i], state[2 * i + 1]);
    Keccak<>::permute_lanes(lanes);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 25; ++i) {
      state[2 * i] = low_word(lanes[i]);
      state[2 * i + 1] = high_word(lanes[i]);
    }
  }
};

template <unsigned DigestSize>
using Sha3 = KeccakSponge<2 * DigestSize, 0x06>;

template <unsigned StrengthInBits>
using Shake = KeccakSponge<StrengthInBits / 4, 0x1f>;

}  // namespace gpucrypt::kernels
