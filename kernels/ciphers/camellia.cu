// Camellia (RFC 3713). Decryption is encryption with the subkeys backwards.
#include <span>

#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ctr.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

// Subkeys lie in the order of their use, two to a Unit.
struct CamelliaRounds {
  static constexpr unsigned block_size = 16;

  // The last whitening key is always here, so that no index depends on the key's size.
  static constexpr unsigned last_key = 64;

  template <class Tables>
  GPUCRYPT_FN static void crypt(Unit& state, const KeySchedule& key, const Tables& tables) {
    const auto six_rounds = [&](unsigned group) {
      const uint32_t* keys = key.words + 16 * group;
      state = group == 0 ? state ^ unit_of(keys) : between_groups(state, unit_of(keys));
      GPUCRYPT_UNROLL
      for (unsigned i = 4; i < 16; i += 4) two_rounds(state, unit_of(keys + i), tables);
    };
    GPUCRYPT_UNROLL
    for (unsigned group = 0; group < 3; ++group) six_rounds(group);
    if (key.rounds > 18) six_rounds(3);
    state = Unit{{state.w[2], state.w[3], state.w[0], state.w[1]}} ^ unit_of(key.words + last_key);
  }

  template <class Tables>
  GPUCRYPT_FN static void two_rounds(Unit& state, const Unit& keys, const Tables& tables) {
    GPUCRYPT_UNROLL
    for (unsigned from = 0; from < 4; from += 2) {
      // The low word takes the same S-boxes as the high one, one place on.
      const uint32_t high = tables.sum(state.w[from] ^ keys.w[from]);
      const uint32_t both = high ^ tables.template sum<1>(state.w[from + 1] ^ keys.w[from + 1]);
      state.w[2 - from] ^= both;
      state.w[3 - from] ^= both ^ rotate_right(high, 8);
    }
  }

  // FL on the left half, and its inverse on the right.
  GPUCRYPT_FN static Unit between_groups(Unit state, const Unit& keys) {
    state.w[1] ^= rotate_left(state.w[0] & keys.w[0], 1);
    state.w[0] ^= state.w[1] | keys.w[1];
    state.w[2] ^= state.w[3] | keys.w[3];
    state.w[3] ^= rotate_left(state.w[2] & keys.w[2], 1);
    return state;
  }
};

using Camellia = DeviceCipher<CamelliaRounds>;

GPUCRYPT_KERNEL(camellia_ecb, Ecb<Camellia>);
GPUCRYPT_KERNEL(camellia_cbc_decrypt, CbcDecrypt<Camellia>);
GPUCRYPT_KERNEL(camellia_cbc_encrypt_batch, CbcEncryptBatch<Camellia>);
GPUCRYPT_KERNEL(camellia_cfb_decrypt, CfbDecrypt<Camellia>);
GPUCRYPT_KERNEL(camellia_ctr, Ctr<Camellia>);

#ifndef __CUDACC__
namespace {

// The designers' maps f and h around an inversion, with the change of basis folded into each.
constexpr SBox box = make_box([](uint32_t bytes) {
  const uint32_t element = affine(bytes ^ 0xc5c5c5c5, 0x481cda06ca0f23b6, 0);
  return affine(Gf256<0x69>::invert(element), 0x106866e190b62014, 0x6e);
});

// The four S-boxes are rotations of the first. Each output goes to three bytes of the high word.
constexpr TableWords tables = tabulate([](unsigned table, uint8_t byte) {
  const uint8_t images[] = {box[byte], std::rotl(box[byte], 1), std::rotr(box[byte], 1),
                            box[std::rotl(byte, 1)]};
  return images[table] * std::rotr(0x01010100U, static_cast<int>(8 * table));
});

// From the square roots of the first six primes.
constexpr Unit sigma[3] = {{{0xa09e667f, 0x3bcc908b, 0xb67ae858, 0x4caa73b2}},
                           {{0xc6ef372f, 0xe94f82be, 0x54ff53a5, 0xf1d36f1c}},
                           {{0x10e527fa, 0xde682d1d, 0xb05688c2, 0xb3e6c1fd}}};

enum Part : uint8_t { kl, kr, ka, kb };

// Two subkeys: the halves of a part of the key, rotated left.
struct Source {
  Part part;
  uint8_t rotation;
};

constexpr Source short_key_sources[] = {{kl, 0},  {ka, 0},   {kl, 15}, {ka, 15}, {ka, 30},
                                        {kl, 45}, {ka, 45},  {ka, 60}, {kl, 77}, {kl, 94},
                                        {ka, 94}, {kl, 111}, {ka, 111}};
constexpr Source long_key_sources[] = {{kl, 0},  {kb, 0},  {kr, 15}, {ka, 15},  {kr, 30}, {kb, 30},
                                       {kl, 45}, {ka, 45}, {kl, 60}, {kr, 60},  {kb, 60}, {kl, 77},
                                       {ka, 77}, {kr, 94}, {ka, 94}, {kl, 111}, {kb, 111}};

void derive_parts(const uint8_t* key, size_t size, std::array<Unit, 4>& parts) {
  const HostTables host(tables.data());
  parts[kl] = load_big_endian(key, 16);
  parts[kr] = load_big_endian(key + 16, size - 16);
  if (size == 24) parts[kr] = join_halves(low_half(parts[kr]), ~low_half(parts[kr]));
  parts[ka] = parts[kl] ^ parts[kr];
  CamelliaRounds::two_rounds(parts[ka], sigma[0], host);
  parts[ka] = parts[ka] ^ parts[kl];
  CamelliaRounds::two_rounds(parts[ka], sigma[1], host);
  parts[kb] = parts[ka] ^ parts[kr];
  CamelliaRounds::two_rounds(parts[kb], sigma[2], host);
}

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  Wiped<std::array<Unit, 4>> parts{};
  derive_parts(key, size, parts);
  using Sources = std::span<const Source>;
  const Sources sources = size == 16 ? Sources(short_key_sources) : Sources(long_key_sources);
  uint32_t* words = schedule.words;
  for (size_t i = 0; i < sources.size(); ++i) {
    std::copy_n(rotate_left(parts[sources[i].part], sources[i].rotation).w, 4, words + 4 * i);
  }
  // The tenth round key of a short key is the only one that does not come with its neighbour.
  if (size == 16) std::copy_n(rotate_left(parts[kl], 60 + 64).w, 2, words + 26);

  uint32_t* last = words + 4 * (sources.size() - 1);
  if (direction == Direction::decrypt) {
    std::swap_ranges(words, words + 4, last);
    reverse_keys(words + 4, 2 * (sources.size() - 2), 2);
  }
  std::memmove(words + CamelliaRounds::last_key, last, unit_size);
  schedule.rounds = size == 16 ? 18 : 24;
}

}  // namespace

constexpr BlockCipher camellia = {
    .block_size = 16,
    .expand_key = expand_key,
    .encrypt_tables = {tables.data(), sizeof tables},
    .decrypt_tables = {tables.data(), sizeof tables},
    .ecb_encrypt = &camellia_ecb,
    .ecb_decrypt = &camellia_ecb,
    .cbc_decrypt = &camellia_cbc_decrypt,
    .cbc_encrypt_batch = &camellia_cbc_encrypt_batch,
    .cfb_decrypt = &camellia_cfb_decrypt,
    .ctr = &camellia_ctr,
};
#endif

}  // namespace gpucrypt::kernels
