#include "src/algorithms/cipher_mode.h"

#include <openssl/evp.h>

#include "kernels/aead/catalog.h"
#include "kernels/modes/xts_tweak.h"

namespace gpucrypt::modes {

using kernels::BlockCipher;

constexpr CipherMode ecb = {
    .name = "ecb",
    .evp_mode = EVP_CIPH_ECB_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{c->ecb_encrypt, c->ecb_decrypt};
        },
    .takes_whole_blocks = true,
    .uses_inverse = true,
};

constexpr CipherMode cbc = {
    .name = "cbc",
    .evp_mode = EVP_CIPH_CBC_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{nullptr, c->cbc_decrypt, c->cbc_encrypt_batch};
        },
    .feedback = Feedback::ciphertext,
    .takes_whole_blocks = true,
    .uses_inverse = true,
};

constexpr CipherMode cfb = {
    .name = "cfb",
    .evp_mode = EVP_CIPH_CFB_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{nullptr, c->cfb_decrypt};
        },
    .feedback = Feedback::ciphertext,
    // OpenSSL decrypts a block at a time, which leaves AES instructions mostly idle.
    .most_cpu_rate = 0.8,
};

constexpr CipherMode ofb = {
    .name = "ofb",
    .evp_mode = EVP_CIPH_OFB_MODE,
    .kernels = [](const BlockCipher* /*cipher*/) { return CipherKernels{}; },
    .feedback = Feedback::keystream,
};

constexpr CipherMode ctr = {
    .name = "ctr",
    .evp_mode = EVP_CIPH_CTR_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{c->ctr, c->ctr};
        },
    .counter = Counter::big_endian_128,
    .counter_shift = 4,
    .counts_block_in_use = true,
};

constexpr CipherMode xts = {
    .name = "xts",
    .evp_mode = EVP_CIPH_XTS_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{c->xts_encrypt, c->xts_decrypt};
        },
    .step_tweak = kernels::IeeeTweak::step,
    .uses_inverse = true,
    .has_custom_iv = true,
    .refuses_equal_halves = true,
};

// These two are XTS as OpenSSL has it for SM4, where the halves of a key may be equal.
constexpr CipherMode xts_gb = {
    .name = "xts",
    .evp_mode = EVP_CIPH_XTS_MODE,
    .kernels =
        [](const BlockCipher* c) {
          return CipherKernels{c->xts_gb_encrypt, c->xts_gb_decrypt};
        },
    .step_tweak = kernels::GbTweak::step,
    .uses_inverse = true,
    .has_custom_iv = true,
    .xts_standard = "GB",
};

constexpr CipherMode xts_ieee = {
    .name = "xts",
    .suffix = "-ieee",
    .evp_mode = EVP_CIPH_XTS_MODE,
    .kernels = xts.kernels,
    .step_tweak = xts.step_tweak,
    .uses_inverse = true,
    .has_custom_iv = true,
    .xts_standard = "IEEE",
};

constexpr CipherMode chacha20 = {
    .name = "stream",
    .evp_mode = EVP_CIPH_STREAM_CIPHER,
    .kernels =
        [](const BlockCipher* /*cipher*/) {
          return CipherKernels{&kernels::chacha20, &kernels::chacha20};
        },
    .counter = Counter::little_endian_64,
    .counter_shift = 6,
    .has_custom_iv = true,
};

}  // namespace gpucrypt::modes
