#include "src/age/payload/chunk.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <cstring>

#include "src/base/bytes.h"
#include "src/base/error.h"
#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/aead/openssl_aead.h"

namespace gpucrypt::age {
namespace {

template <class... Arguments>
[[noreturn]] void damaged(Format<Arguments...> format, const Arguments&... arguments) {
  fail(GPUCRYPT_ERROR_AUTHENTICATION, "the file was {}", text(format, arguments...));
}

// RFC 8439: the first bytes of the keystream, from block 0.
Key poly1305_key(const Key& key, const Nonce& nonce) {
  std::array<uint8_t, 16> iv{};
  std::memcpy(&iv[iv.size() - nonce.size()], nonce.data(), nonce.size());
  OpenSslContext chacha(required_implementation(*find_algorithm("chacha20")));
  Key result;
  size_t written = 0;
  chacha.check(chacha.init(kernels::Direction::encrypt, key, iv) &&
               chacha.process(OpenSslContext::Entry::update, result.data(), result.size(),
                              result.data(), result.size(), &written));
  return result;
}

}  // namespace

const Algorithm& chunk_aead() { return *find_algorithm("chacha20-poly1305"); }

Nonce nonce_of(uint64_t number, bool last) {
  Nonce nonce{};
  for (size_t byte = 0; byte < sizeof(number); ++byte) nonce[10 - byte] = number >> (8 * byte);
  nonce.back() = last ? 1 : 0;
  return nonce;
}

Layout Layout::of(uint64_t sealed_size, bool ends) {
  if (!ends) {
    const uint64_t whole = sealed_size / sealed_chunk_size;
    return {whole, whole * chunk_size, unknown};
  }
  const uint64_t last = sealed_size == 0 ? 0 : (sealed_size - 1) / sealed_chunk_size;
  const size_t tail = sealed_size - last * sealed_chunk_size;
  // Only an empty file has an empty chunk.
  if (tail < tag_size || (tail == tag_size && last != 0)) return {last, last * chunk_size, last};
  return {last + 1, last * chunk_size + tail - tag_size, last};
}

bool has_right_tag(const Key& key, const Nonce& nonce, ConstBytes sealed) {
  const QuietErrors quiet;
  const uint64_t size = sealed.size() - tag_size;
  // After the ciphertext: zeros up to a whole block, the size of no AAD, and the ciphertext's.
  std::vector<uint8_t> ending(round_up(size, 16) - size + 16);
  for (size_t byte = 0; byte < 8; ++byte) ending[ending.size() - 8 + byte] = size >> (8 * byte);
  const Key mac_key = poly1305_key(key, nonce);
  const Owned<EVP_MAC> poly1305(EVP_MAC_fetch(nullptr, "POLY1305", nullptr), EVP_MAC_free);
  const Owned<EVP_MAC_CTX> mac(poly1305 ? EVP_MAC_CTX_new(poly1305.get()) : nullptr,
                               EVP_MAC_CTX_free);
  Secret<std::array<uint8_t, tag_size>> tag;
  size_t written = 0;
  require(mac && EVP_MAC_init(mac.get(), mac_key.data(), mac_key.size(), nullptr) == 1 &&
              EVP_MAC_update(mac.get(), sealed.data(), size) == 1 &&
              EVP_MAC_update(mac.get(), ending.data(), ending.size()) == 1 &&
              EVP_MAC_final(mac.get(), tag.data(), &written, tag.size()) == 1,
          "Poly1305");
  return CRYPTO_memcmp(tag.data(), &sealed[size], tag_size) == 0;
}

void fail_for_chunk(uint64_t number, bool at_end, bool misplaced) {
  if (misplaced && at_end)
    damaged("cut short: it ends after chunk {}, which is not its last", number);
  if (misplaced) damaged("extended: there is data after chunk {}, which is its last", number);
  if (at_end)
    damaged("cut short, extended or altered: its last chunk, {}, does not verify", number);
  damaged("altered: chunk {} does not verify", number);
}

void fail_for_missing_chunk(uint64_t number) {
  damaged("cut short: chunk {} is missing or incomplete", number);
}

}  // namespace gpucrypt::age
