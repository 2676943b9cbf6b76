// SEED (RFC 4269). Decryption is encryption with the round keys backwards.
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

struct SeedRounds {
  static constexpr unsigned block_size = 16;
  static constexpr unsigned rounds = 16;

  template <class Tables>
  GPUCRYPT_FN static void crypt(Unit& state, const KeySchedule& key, const Tables& tables) {
    const auto round = [&](unsigned from, const uint32_t* keys) {
      const uint32_t c = state.w[from] ^ keys[0];
      const uint32_t first = tables.sum(c ^ state.w[from + 1] ^ keys[1]);
      const uint32_t second = tables.sum(first + c);
      const uint32_t third = tables.sum(second + first);
      state.w[2 - from] ^= third + second;
      state.w[3 - from] ^= third;
    };
    GPUCRYPT_UNROLL
    for (unsigned r = 0; r < rounds; r += 2) {
      round(2, key.words + 2 * r);
      round(0, key.words + 2 * r + 2);
    }
    state = {{state.w[2], state.w[3], state.w[0], state.w[1]}};
  }
};

using Seed = DeviceCipher<SeedRounds>;

GPUCRYPT_KERNEL(seed_ecb, Ecb<Seed>);
GPUCRYPT_KERNEL(seed_cbc_decrypt, CbcDecrypt<Seed>);
GPUCRYPT_KERNEL(seed_cbc_encrypt_batch, CbcEncryptBatch<Seed>);
GPUCRYPT_KERNEL(seed_cfb_decrypt, CfbDecrypt<Seed>);

#ifndef __CUDACC__
namespace {

using Field = Gf256<0x63>;

constexpr SBox box_1 = make_box(
    [](uint32_t bytes) { return affine(Field::power(bytes, 247), 0xe2584441c269d02c, 0xa9); });
constexpr SBox box_2 = make_box(
    [](uint32_t bytes) { return affine(Field::power(bytes, 251), 0x6ca230212ce12ad0, 0x38); });

// The function G: each S-box's output goes to all four bytes, less two bits in each.
constexpr TableWords tables = tabulate([](unsigned table, unsigned byte) {
  const uint32_t image = (table % 2 == 0 ? box_2 : box_1)[byte];
  return image * Field::ones & std::rotl(0xcff3fc3fU, static_cast<int>(8 * table));
});

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  constexpr uint32_t golden_ratio = 0x9e3779b9;
  const HostTables host(tables.data());
  Wiped<Unit> k{load_big_endian(key, size)};
  const auto rotate_pair = [&](unsigned first, int bits) {
    const uint64_t pair = std::rotl(uint64_t{k.w[first]} << 32 | k.w[first + 1], bits);
    k.w[first] = pair >> 32;
    k.w[first + 1] = pair;
  };
  for (unsigned r = 0; r < SeedRounds::rounds; ++r) {
    const uint32_t constant = rotate_left(golden_ratio, r);
    schedule.words[2 * r] = host.sum(k.w[0] + k.w[2] - constant);
    schedule.words[2 * r + 1] = host.sum(k.w[1] - k.w[3] + constant);
    if (r % 2 == 0) {
      rotate_pair(0, -8);
    } else {
      rotate_pair(2, 8);
    }
  }
  if (direction == Direction::decrypt) reverse_keys(schedule.words, SeedRounds::rounds, 2);
  schedule.rounds = SeedRounds::rounds;
}

}  // namespace

constexpr BlockCipher seed = {
    .block_size = 16,
    .expand_key = expand_key,
    .encrypt_tables = {tables.data(), sizeof tables},
    .decrypt_tables = {tables.data(), sizeof tables},
    .crypt_on_host = crypt_on_host<SeedRounds>,
    .ecb_encrypt = &seed_ecb,
    .ecb_decrypt = &seed_ecb,
    .cbc_decrypt = &seed_cbc_decrypt,
    .cbc_encrypt_batch = &seed_cbc_encrypt_batch,
    .cfb_decrypt = &seed_cfb_decrypt,
};
#endif

}  // namespace gpucrypt::kernels
