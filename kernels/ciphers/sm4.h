// SM4 (GB/T 32907-2016). Decryption is encryption with the round keys backwards.
#pragma once

#include "kernels/ciphers/rounds.h"

namespace gpucrypt::kernels {

struct Sm4Rounds {
  static constexpr unsigned block_size = 16;
  static constexpr unsigned rounds = 32;

  template <class Tables>
  GPUCRYPT_FN static void crypt(Unit& state, const KeySchedule& key, const Tables& tables) {
    auto [a, b, c, d] = state.w;
    GPUCRYPT_UNROLL
    for (unsigned r = 0; r < rounds; r += 4) {
      a ^= tables.sum((c ^ d) ^ b ^ key.words[r]);
      b ^= tables.sum((c ^ d) ^ a ^ key.words[r + 1]);
      c ^= tables.sum((a ^ b) ^ d ^ key.words[r + 2]);
      d ^= tables.sum((a ^ b) ^ c ^ key.words[r + 3]);
    }
    state = {{d, c, b, a}};
  }
};

using Sm4 = DeviceCipher<Sm4Rounds>;

}  // namespace gpucrypt::kernels
