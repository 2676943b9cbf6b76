#include "src/age/format/primitives.h"

#include <gpucrypt_age.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>

#include "src/base/error.h"
#include "src/base/owned.h"
#include "src/base/quiet_errors.h"

namespace gpucrypt::age {
namespace {

void require(bool succeeded, const char* primitive) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed: {}", primitive,
       reason != nullptr ? reason : "it gave no reason");
}

Owned<EVP_PKEY> private_key(const Key& secret) {
  Owned<EVP_PKEY> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nullptr, secret.data(), secret.size()),
      EVP_PKEY_free);
  require(key != nullptr, "X25519");
  return key;
}

// Crypts one file key, leaving only the tag to be dealt with.
Owned<EVP_CIPHER_CTX> crypt_file_key(const Key& key, bool encrypt, const uint8_t* in,
                                     uint8_t* out) {
  constexpr std::array<uint8_t, 12> nonce{};
  Owned<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int size = 0;
  require(context != nullptr &&
              EVP_CipherInit_ex(context.get(), EVP_chacha20_poly1305(), nullptr, key.data(),
                                nonce.data(), encrypt ? 1 : 0) == 1 &&
              EVP_CipherUpdate(context.get(), out, &size, in, sizeof(FileKey)) == 1,
          "ChaCha20-Poly1305");
  return context;
}

bool finish(EVP_CIPHER_CTX* context) {
  std::array<uint8_t, EVP_MAX_BLOCK_LENGTH> nothing{};
  int size = 0;
  return EVP_CipherFinal_ex(context, nothing.data(), &size) == 1;
}

}  // namespace

void fill_at_random(Bytes bytes) {
  const QuietErrors quiet;
  require(RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "random generator");
}

PublicKey public_key_of(const Key& secret) {
  const QuietErrors quiet;
  PublicKey point{};
  size_t size = point.size();
  require(EVP_PKEY_get_raw_public_key(private_key(secret).get(), point.data(), &size) == 1,
          "X25519");
  return point;
}

std::optional<Key> shared_secret(const Key& secret, ConstBytes point) {
  const QuietErrors quiet;
  const Owned<EVP_PKEY> peer(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, point.data(), point.size()),
      EVP_PKEY_free);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(private_key(secret).get(), nullptr),
                                    EVP_PKEY_CTX_free);
  require(peer != nullptr && context != nullptr && EVP_PKEY_derive_init(context.get()) == 1 &&
              EVP_PKEY_derive_set_peer(context.get(), peer.get()) == 1,
          "X25519");
  Key shared;
  size_t size = shared.size();
  // OpenSSL refuses a result of zeros.
  if (EVP_PKEY_derive(context.get(), shared.data(), &size) != 1) return std::nullopt;
  return shared;
}

Key hkdf_sha256(ConstBytes secret, ConstBytes salt, std::string_view info) {
  const QuietErrors quiet;
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), EVP_PKEY_CTX_free);
  Key key;
  size_t size = key.size();
  require(context != nullptr && EVP_PKEY_derive_init(context.get()) == 1 &&
              EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256()) == 1 &&
              EVP_PKEY_CTX_set1_hkdf_key(context.get(), secret.data(), secret.size()) == 1 &&
              (salt.empty() ||
               EVP_PKEY_CTX_set1_hkdf_salt(context.get(), salt.data(), salt.size()) == 1) &&
              EVP_PKEY_CTX_add1_hkdf_info(context.get(), as_bytes(info).data(), info.size()) == 1 &&
              EVP_PKEY_derive(context.get(), key.data(), &size) == 1,
          "HKDF");
  return key;
}

std::string hmac_sha256(const Key& key, std::string_view message) {
  const QuietErrors quiet;
  std::array<uint8_t, 32> mac{};
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_bytes(message).data(),
               message.size(), mac.data(), nullptr) != nullptr,
          "HMAC");
  return std::string(as_text(mac));
}

Key scrypt(ConstBytes passphrase, std::string_view salt, unsigned work_factor) {
  const QuietErrors quiet;
  constexpr uint64_t memory_limit = uint64_t{2048} << GPUCRYPT_AGE_MAX_WORK_FACTOR;
  Key key;
  require(EVP_PBE_scrypt(as_text(passphrase).data(), passphrase.size(), as_bytes(salt).data(),
                         salt.size(), uint64_t{1} << work_factor, 8, 1, memory_limit, key.data(),
                         key.size()) == 1,
          "scrypt");
  return key;
}

std::string wrap(const Key& key, const FileKey& file_key) {
  const QuietErrors quiet;
  std::array<uint8_t, sizeof(FileKey) + GPUCRYPT_AGE_TAG_SIZE> wrapped{};
  const auto context = crypt_file_key(key, true, file_key.data(), wrapped.data());
  require(finish(context.get()) &&
              EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, GPUCRYPT_AGE_TAG_SIZE,
                                  &wrapped[sizeof(FileKey)]) == 1,
          "ChaCha20-Poly1305");
  return std::string(as_text(wrapped));
}

std::optional<FileKey> unwrap(const Key& key, std::string_view wrapped) {
  const QuietErrors quiet;
  FileKey file_key;
  std::string tag(wrapped.substr(sizeof(FileKey)));
  const auto context = crypt_file_key(key, false, as_bytes(wrapped).data(), file_key.data());
  require(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, GPUCRYPT_AGE_TAG_SIZE,
                              tag.data()) == 1,
          "ChaCha20-Poly1305");
  if (!finish(context.get())) return std::nullopt;
  return file_key;
}

}  // namespace gpucrypt::age
