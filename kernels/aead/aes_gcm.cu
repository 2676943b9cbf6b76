#include "kernels/aead/catalog.h"
#include "kernels/aead/gcm_pages.h"
#include "kernels/ciphers/aes.h"
#include "kernels/ciphers/catalog.h"

namespace gpucrypt::kernels {

// Makes a key schedule in registers, which needs code of its own for each size of key.
struct ExpandAesKey {
  template <class Cipher>
  GPUCRYPT_FN static void load(const Cipher& cipher, const uint8_t* key, uint32_t size,
                               KeySchedule& schedule) {
    schedule = {};
    if (size == 16) {
      expand<4>(cipher, key, schedule);
    } else if (size == 24) {
      expand<6>(cipher, key, schedule);
    } else {
      expand<8>(cipher, key, schedule);
    }
  }

  template <unsigned KeyWords, class Cipher>
  GPUCRYPT_FN static void expand(const Cipher& cipher, const uint8_t* key, KeySchedule& schedule) {
    constexpr unsigned rounds = KeyWords + 6;
    uint32_t* words = schedule.words;
    load_words<KeyWords>(key, words);
    aes_extend_key(words, KeyWords, [&](uint32_t word) { return cipher.substitute(word); });
    GPUCRYPT_UNROLL
    for (unsigned c = 0; c < 4; ++c) words[aes_last_key + c] = words[4 * rounds + c];
    schedule.rounds = rounds;
  }
};

// A block of this size leaves each thread registers for the round keys.
template <unsigned Tables>
using RegisterAes = Aes<Direction::encrypt, Tables, 384>;

template <unsigned Tables>
using AesGcmBatch = AeadBatch<GcmScheme<RegisterAes<Tables>, ExpandAesKey>>;

GPUCRYPT_KERNEL(aes_gcm_bulk_compact, CompactGcmBulk<Aes<Direction::encrypt, 2, 512>>);
GPUCRYPT_KERNEL(aes_gcm_batch_compact, AesGcmBatch<2>);
GPUCRYPT_KERNEL(aes_gcm_pages_compact, CompactGcmPages<Aes<Direction::encrypt, 2, 256>>);
GPUCRYPT_KERNEL_OR(aes_gcm_bulk, &aes_gcm_bulk_compact, GcmBulk<AesEncrypt, Alignment::aligned>);
GPUCRYPT_KERNEL_OR(aes_gcm_bulk_misaligned, &aes_gcm_bulk_compact,
                   GcmBulk<AesEncrypt, Alignment::misaligned, GhashBeside<AesEncrypt, true>>);
GPUCRYPT_KERNEL_OR(aes_gcm_batch, &aes_gcm_batch_compact, AesGcmBatch<4>);
GPUCRYPT_KERNEL_OR(aes_gcm_pages, &aes_gcm_pages_compact,
                   GcmPages<RegisterAes<4>, Alignment::aligned>);
GPUCRYPT_KERNEL_OR(aes_gcm_pages_misaligned, &aes_gcm_pages_compact,
                   GcmPages<RegisterAes<4>, Alignment::misaligned>);
GPUCRYPT_KERNEL(ghash_end, EndMessage<Ghash>);

#ifndef __CUDACC__
constexpr Aead aes_gcm = {
    .cipher = &aes,
    .expands_keys = true,
    .bulk = &aes_gcm_bulk,
    .misaligned_bulk = &aes_gcm_bulk_misaligned,
    .end = &ghash_end,
    .batch = &aes_gcm_batch,
    .pages = &aes_gcm_pages,
    .misaligned_pages = &aes_gcm_pages_misaligned,
};
#endif

}  // namespace gpucrypt::kernels
