// SHA-1 (FIPS 180-4).
#pragma once

#include "kernels/hashes/merkle_damgard.h"
#include "kernels/hashes/roots.h"

namespace gpucrypt::kernels {

// 2^30 times the square root.
template <uint32_t Number>
inline constexpr uint32_t sha1_constant = find_root(Number, 2).whole << 30 |
                                          find_root(Number, 2).fraction >> 34;

class Sha1Compression {
 public:
  using State = Words<5>;
  using Block = Words<16>;

  GPUCRYPT_FN static void compress(State& state, Block& w) {
    State v = state;
    twenty_rounds<0, sha1_constant<2>>(v, w);
    twenty_rounds<20, sha1_constant<3>>(v, w);
    twenty_rounds<40, sha1_constant<5>>(v, w);
    twenty_rounds<60, sha1_constant<10>>(v, w);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < State::count; ++i) state[i] += v[i];
  }

 private:
  template <unsigned First, uint32_t Constant>
  GPUCRYPT_FN static void twenty_rounds(State& v, Block& w) {
    GPUCRYPT_UNROLL
    for (unsigned t = First; t < First + 20; ++t) {
      uint32_t& word = w[t % 16];
      if (t >= 16)
        word = rotate_left(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ word, 1);
      const uint32_t mixed = First == 0    ? choose(v[1], v[2], v[3])
                             : First == 40 ? majority(v[1], v[2], v[3])
                                           : v[1] ^ v[2] ^ v[3];
      const uint32_t sum = add_aside(mixed, add_aside(word, v[4]) + Constant);
      v = {{rotate_left(v[0], 5) + sum, v[0], rotate_left(v[1], 30), v[2], v[3]}};
    }
  }
};

using Sha1 = MerkleDamgard<Sha1Compression>;

}  // namespace gpucrypt::kernels
