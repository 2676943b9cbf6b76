#include "src/algorithms/aead_mode.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "kernels/aead/chacha20.h"
#include "kernels/aead/ghash.h"
#include "kernels/aead/poly1305.h"
#include "kernels/modes/keystream.h"
#include "src/base/secret.h"

namespace gpucrypt::modes {
namespace {

using kernels::Unit;

// Each mode has 32 bits of block counter, and keeps back its first values.
constexpr uint64_t counts = uint64_t{1} << 32;

void derive_gcm(std::span<const uint8_t> nonce, const AeadMode::Keystream& keystream,
                AeadSecrets& secrets) {
  Secret<std::array<Unit, 1>> hash_key;
  keystream({}, {hash_key.data(), hash_key.size()});
  secrets.field_key = kernels::Ghash::from_unit(hash_key[0]);
  secrets.first_counter = kernels::gcm_first_counter(secrets.field_key, nonce.data(), nonce.size());
  keystream(secrets.first_counter, {&secrets.mask, 1});
}

void derive_chacha20_poly1305(std::span<const uint8_t> nonce, const AeadMode::Keystream& keystream,
                              AeadSecrets& secrets) {
  secrets.first_counter = {};
  std::copy(nonce.begin(), nonce.end(),
            reinterpret_cast<uint8_t*>(&secrets.first_counter) + sizeof(uint32_t));
  Secret<std::array<Unit, 2>> one_time_key;
  keystream(secrets.first_counter, {one_time_key.data(), one_time_key.size()});
  secrets.field_key = kernels::Poly1305::key_from(one_time_key[0]);
  secrets.mask = one_time_key[1];
}

}  // namespace

constexpr AeadMode gcm = {
    .name = "gcm",
    .evp_mode = EVP_CIPH_GCM_MODE,
    .field = ghash_field,
    .longest_message = (counts - 2) * 16,
    .least_nonce_size = 1,
    .most_nonce_size = longest_nonce,
    .takes_tag_size =
        [](size_t size) { return size == 4 || size == 8 || (size >= 12 && size <= 16); },
    .tag_sizes = "4, 8 or 12 to 16",
    .derive = derive_gcm,
    .add_to_counter = kernels::add_to_counter<kernels::CounterWidth::bits_32>,
    .blocks_before_wrap =
        [](const Unit& counter) { return counts - kernels::byte_swap(counter.w[3]); },
    .has_gmac = true,
    .openssl_manages_nonce = true,
};

constexpr AeadMode chacha20_poly1305 = {
    .name = "poly1305",
    .evp_mode = EVP_CIPH_STREAM_CIPHER,
    .field = poly1305_field,
    .longest_message = (counts - 1) * 64,
    .least_nonce_size = usual_nonce_size,
    .most_nonce_size = usual_nonce_size,
    .takes_tag_size = [](size_t size) { return size == 16; },
    .tag_sizes = "16",
    .derive = derive_chacha20_poly1305,
    .add_to_counter = kernels::add_to_chacha_counter,
    .blocks_before_wrap = [](const Unit& counter) { return counts - counter.w[0]; },
    .openssl_hides_tag_size = true,
};

}  // namespace gpucrypt::modes
