// SM3 (GB/T 32905-2016).
#pragma once

#include "kernels/hashes/merkle_damgard.h"

namespace gpucrypt::kernels {

class Sm3Compression {
 public:
  using State = Words<8>;
  using Block = Words<16>;

  GPUCRYPT_FN static void compress(State& state, Block& w) {
    State v = state;
    sixteen_rounds<true>(v, w, 0x79cc4519);
    GPUCRYPT_UNROLL
    for (unsigned first = 16; first < 64; first += 16) {
      sixteen_rounds<false>(v, w, rotate_left(0x7a879d8a, first % 32));
    }
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < State::count; ++i) state[i] ^= v[i];
  }

 private:
  GPUCRYPT_FN static uint32_t p0(uint32_t x) { return x ^ rotate_left(x, 9) ^ rotate_left(x, 17); }
  GPUCRYPT_FN static uint32_t p1(uint32_t x) { return x ^ rotate_left(x, 15) ^ rotate_left(x, 23); }

  // Replaces the word of sixteen places before.
  GPUCRYPT_FN static void expand(Block& w, unsigned i) {
    w[i] = p1(w[i] ^ w[(i + 7) % 16] ^ rotate_left(w[(i + 13) % 16], 15)) ^
           rotate_left(w[(i + 3) % 16], 7) ^ w[(i + 10) % 16];
  }

  template <bool Opening>
  GPUCRYPT_FN static void sixteen_rounds(State& v, Block& w, uint32_t constant) {
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < 16; ++j) {
      const unsigned ahead = (j + 4) % 16;
      if (!Opening || j >= 12) expand(w, ahead);
      const uint32_t turned = rotate_left(v[0], 12);
      const uint32_t ss1 = rotate_left(add_aside(v[4], turned) + rotate_left(constant, j), 7);
      const uint32_t ff = Opening ? v[0] ^ v[1] ^ v[2] : majority(v[0], v[1], v[2]);
      const uint32_t gg = Opening ? v[4] ^ v[5] ^ v[6] : choose(v[4], v[5], v[6]);
      const uint32_t tt1 = add_aside(ss1 ^ turned, add_aside(ff, add_aside(w[j] ^ w[ahead], v[3])));
      const uint32_t tt2 = add_aside(ss1, add_aside(gg, add_aside(w[j], v[7])));
      v = {{tt1, v[0], rotate_left(v[1], 9), v[2], p0(tt2), v[4], rotate_left(v[5], 19), v[6]}};
    }
  }
};

using Sm3 = MerkleDamgard<Sm3Compression>;

}  // namespace gpucrypt::kernels
