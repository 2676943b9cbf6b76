#include "kernels/ciphers/sm4.h"

#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ctr.h"
#include "kernels/modes/ecb.h"
#include "kernels/modes/xts.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(sm4_ecb, Ecb<Sm4>);
GPUCRYPT_KERNEL(sm4_cbc_decrypt, CbcDecrypt<Sm4>);
GPUCRYPT_KERNEL(sm4_cbc_encrypt_batch, CbcEncryptBatch<Sm4>);
GPUCRYPT_KERNEL(sm4_cfb_decrypt, CfbDecrypt<Sm4>);
GPUCRYPT_KERNEL(sm4_ctr, Ctr<Sm4>);
GPUCRYPT_KERNEL(sm4_xts, Xts<Sm4, Sm4>);
GPUCRYPT_KERNEL(sm4_xts_gb, Xts<Sm4, Sm4, GbTweak>);

#ifndef __CUDACC__
namespace {

// The standard lists the S-box; it is an inversion between two uses of one affine map.
constexpr SBox box = make_box([](uint32_t bytes) {
  constexpr uint64_t matrix = 0xe5f279bc5e2f97cb;
  return affine(Gf256<0xf5>::invert(affine(bytes, matrix, 0xd3)), matrix, 0xd3);
});

// The S-box, then the linear map L.
constexpr TableWords tables = tabulate([](unsigned table, unsigned byte) {
  const uint32_t b = uint32_t{box[byte]} << (24 - 8 * table);
  return b ^ std::rotl(b, 2) ^ std::rotl(b, 10) ^ std::rotl(b, 18) ^ std::rotl(b, 24);
});

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  constexpr Unit family_key = {{0xa3b1bac6, 0x56aa3350, 0x677d9197, 0xb27022dc}};
  Wiped<Unit> k{load_big_endian(key, size) ^ family_key};
  for (unsigned r = 0; r < Sm4Rounds::rounds; ++r) {
    const uint32_t others = k.w[(r + 1) % 4] ^ k.w[(r + 2) % 4] ^ k.w[(r + 3) % 4];
    uint32_t b = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned constant = 7 * (4 * r + i);
      b = b << 8 | box[(others >> (24 - 8 * i) ^ constant) & 0xff];
    }
    k.w[r % 4] ^= b ^ rotate_left(b, 13) ^ rotate_left(b, 23);
    schedule.words[r] = k.w[r % 4];
  }
  if (direction == Direction::decrypt) reverse_keys(schedule.words, Sm4Rounds::rounds, 1);
  schedule.rounds = Sm4Rounds::rounds;
}

}  // namespace

constexpr BlockCipher sm4 = {
    .block_size = 16,
    .expand_key = expand_key,
    .encrypt_tables = {tables.data(), sizeof tables},
    .decrypt_tables = {tables.data(), sizeof tables},
    .ecb_encrypt = &sm4_ecb,
    .ecb_decrypt = &sm4_ecb,
    .cbc_decrypt = &sm4_cbc_decrypt,
    .cbc_encrypt_batch = &sm4_cbc_encrypt_batch,
    .cfb_decrypt = &sm4_cfb_decrypt,
    .ctr = &sm4_ctr,
    .xts_encrypt = &sm4_xts,
    .xts_decrypt = &sm4_xts,
    .xts_gb_encrypt = &sm4_xts_gb,
    .xts_gb_decrypt = &sm4_xts_gb,
};
#endif

}  // namespace gpucrypt::kernels
