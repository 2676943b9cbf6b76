#include "kernels/ciphers/aes.h"

#include <array>
#include <bit>
#include <cstring>

#if defined(__x86_64__) && !defined(__CUDACC__)
#include <wmmintrin.h>
#endif

#include "kernels/ciphers/catalog.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ctr.h"
#include "kernels/modes/ecb.h"
#include "kernels/modes/xts.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(aes_ecb_encrypt_compact, Ecb<CompactAesEncrypt>);
GPUCRYPT_KERNEL(aes_ecb_decrypt_compact, Ecb<CompactAesDecrypt>);
GPUCRYPT_KERNEL(aes_cbc_decrypt_compact, CbcDecrypt<CompactAesDecrypt>);
GPUCRYPT_KERNEL(aes_cfb_decrypt_compact, CfbDecrypt<CompactAesEncrypt>);
GPUCRYPT_KERNEL(aes_ctr_compact, Ctr<CompactAesEncrypt>);
GPUCRYPT_KERNEL(aes_xts_encrypt_compact, Xts<CompactAesEncrypt, CompactAesEncrypt>);
GPUCRYPT_KERNEL(aes_xts_decrypt_compact, Xts<CompactAesDecrypt, CompactAesEncrypt>);
GPUCRYPT_KERNEL(aes_cbc_encrypt_batch, CbcEncryptBatch<CompactAesEncrypt>);

GPUCRYPT_KERNEL_OR(aes_ecb_encrypt, &aes_ecb_encrypt_compact, Ecb<AesEncrypt>);
GPUCRYPT_KERNEL_OR(aes_ecb_decrypt, &aes_ecb_decrypt_compact, Ecb<AesDecrypt>);
GPUCRYPT_KERNEL_OR(aes_cbc_decrypt, &aes_cbc_decrypt_compact, CbcDecrypt<AesDecrypt>);
GPUCRYPT_KERNEL_OR(aes_cfb_decrypt, &aes_cfb_decrypt_compact, CfbDecrypt<AesEncrypt>);
GPUCRYPT_KERNEL_OR(aes_ctr, &aes_ctr_compact, Ctr<AesEncrypt>);
GPUCRYPT_KERNEL_OR(aes_xts_encrypt, &aes_xts_encrypt_compact, Xts<AesEncrypt, AesEncrypt>);
GPUCRYPT_KERNEL_OR(aes_xts_decrypt, &aes_xts_decrypt_compact, Xts<AesDecrypt, AesEncrypt>);

#ifndef __CUDACC__
namespace {

// The first column of the MixColumns matrix and of its inverse, low byte first.
constexpr uint32_t mix = 0x03010102;
constexpr uint32_t unmix = 0x0b0d090e;

// Table r gives what a byte in row r adds to its column.
constexpr std::array<uint32_t, 1024> make_tables(Direction direction) {
  std::array<uint32_t, 1024> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    const uint32_t image = aes_substitute(byte) & 0xff;
    const bool forward = direction == Direction::encrypt;
    const uint32_t entry =
        AesField::multiply((forward ? image : byte) * AesField::ones, forward ? mix : unmix);
    for (int row = 0; row < 4; ++row) {
      tables[256 * row + (forward ? byte : image)] = std::rotl(entry, 8 * row);
    }
  }
  return tables;
}

constexpr auto encrypt_tables = make_tables(Direction::encrypt);
constexpr auto decrypt_tables = make_tables(Direction::decrypt);

uint32_t unmix_column(uint32_t column) {
  const uint32_t by_2 = AesField::twice(column);
  const uint32_t by_4 = AesField::twice(by_2);
  const uint32_t by_8 = AesField::twice(by_4);
  const uint32_t by_9 = by_8 ^ column;
  return by_8 ^ by_4 ^ by_2 ^ rotate_left(by_9, 8) ^ rotate_left(by_9 ^ by_4, 16) ^
         rotate_left(by_9 ^ by_2, 24);
}

// The equivalent inverse cipher takes the round keys backwards, the inner ones unmixed.
void invert_schedule(uint32_t* words, unsigned rounds) {
  for (unsigned low = 0, high = 4 * rounds; low < high; low += 4, high -= 4) {
    for (unsigned c = 0; c < 4; ++c) std::swap(words[low + c], words[high + c]);
  }
  for (unsigned i = 4; i < 4 * rounds; ++i) words[i] = unmix_column(words[i]);
}

// Inverting in the field takes microseconds for a whole key, which a short GPU call would notice.
#ifdef __x86_64__
[[gnu::target("aes")]] uint32_t substitute_by_instruction(uint32_t word) {
  // ShiftRows leaves four equal columns as they are.
  const __m128i state = _mm_set1_epi32(static_cast<int>(word));
  return _mm_cvtsi128_si32(_mm_aesenclast_si128(state, _mm_setzero_si128()));
}
#endif

uint32_t substitute(uint32_t word) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("aes")) return substitute_by_instruction(word);
#endif
  return aes_substitute(word);
}

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  const unsigned key_words = size / 4;
  const unsigned rounds = key_words + 6;
  uint32_t* words = schedule.words;
  std::memcpy(words, key, size);
  aes_extend_key(words, key_words, substitute);
  if (direction == Direction::decrypt) invert_schedule(words, rounds);
  std::memmove(words + aes_last_key, words + size_t{4} * rounds, unit_size);
  schedule.rounds = rounds;
}

}  // namespace

constexpr BlockCipher aes = {
    .block_size = 16,
    .expand_key = expand_key,
    .encrypt_tables = {encrypt_tables.data(), sizeof encrypt_tables},
    .decrypt_tables = {decrypt_tables.data(), sizeof decrypt_tables},
    .ecb_encrypt = &aes_ecb_encrypt,
    .ecb_decrypt = &aes_ecb_decrypt,
    .cbc_decrypt = &aes_cbc_decrypt,
    .cbc_encrypt_batch = &aes_cbc_encrypt_batch,
    .cfb_decrypt = &aes_cfb_decrypt,
    .ctr = &aes_ctr,
    .xts_encrypt = &aes_xts_encrypt,
    .xts_decrypt = &aes_xts_decrypt,
};
#endif

}  // namespace gpucrypt::kernels
