// ARIA (RFC 5794). Decryption is encryption with other round keys.
//
// The diffusion layer is done as four cheap steps. The tables spread each byte over the other three
// of its word; then the words are mixed, each word's bytes are reordered, and the words are mixed
// again.
#pragma once

#include "kernels/ciphers/rounds.h"

namespace gpucrypt::kernels {

struct AriaRounds {
  static constexpr unsigned block_size = 16;

  // Round key r is at words[4 * r], but the last is always here, so that no index depends on the
  // key's size. The inner keys are stored as round() takes them.
  static constexpr unsigned last_key = 4 * 16;

  // Even rounds use the S-boxes two places on. That leaves each word's halves exchanged, which
  // the reordering makes up for.
  static constexpr unsigned odd = 0;
  static constexpr unsigned even = 2;

  template <class Tables>
  GPUCRYPT_FN static void crypt(Unit& state, const KeySchedule& key, const Tables& tables) {
    const auto two_rounds = [&](unsigned r) {
      state = round<even>(state, unit_of(key.words + 4 * r), tables);
      state = round<odd>(state, unit_of(key.words + 4 * r + 4), tables);
    };
    state = round<odd>(state ^ unit_of(key.words), unit_of(key.words + 4), tables);
    GPUCRYPT_UNROLL
    for (unsigned r = 2; r < 12; r += 2) two_rounds(r);
    if (key.rounds > 12) two_rounds(12);
    if (key.rounds > 14) two_rounds(14);

    // The last round has no diffusion, so what the tables did is undone.
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4; ++i) {
      const uint32_t sum = tables.template sum<even>(state.w[i]);
      state.w[i] = rotate_left(spread(sum), 16) ^ key.words[last_key + i];
    }
  }

  // Adds the next round's key before the diffusion, where it shares instructions with the sums.
  template <unsigned Turn, class Tables>
  GPUCRYPT_FN static Unit round(const Unit& s, const Unit& key, const Tables& tables) {
    return diffuse<Turn>(
        key ^ Unit{{tables.template sum<Turn>(s.w[0]), tables.template sum<Turn>(s.w[1]),
                    tables.template sum<Turn>(s.w[2]), tables.template sum<Turn>(s.w[3])}});
  }

  // The first step of the diffusion, which is its own inverse.
  GPUCRYPT_FN static uint32_t spread(uint32_t word) {
    return rotate_left(word, 16) ^ rotate_left(word ^ rotate_left(word, 16), 8);
  }

  // The other three steps, which together are also their own inverse.
  template <unsigned Turn>
  GPUCRYPT_FN static Unit diffuse(const Unit& words) {
    const Unit m = mix(words);
    return mix({{reorder<Turn>(m.w[0]), reorder<Turn ^ 1>(m.w[1]), reorder<Turn ^ 2>(m.w[2]),
                 reorder<Turn ^ 3>(m.w[3])}});
  }

  GPUCRYPT_FN static Unit mix(const Unit& words) {
    const auto [a, b, c, d] = words.w;
    return {{a ^ b ^ c, a ^ c ^ d, a ^ b ^ d, b ^ c ^ d}};
  }

  // Byte i moves to place i ^ Flip.
  template <unsigned Flip>
  GPUCRYPT_FN static uint32_t reorder(uint32_t word) {
    return Flip == 0 ? word : permute(word, 0, 0x3210 ^ Flip * 0x1111);
  }
};

using AriaEncrypt = DeviceCipher<AriaRounds>;

}  // namespace gpucrypt::kernels
