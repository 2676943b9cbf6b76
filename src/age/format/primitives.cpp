#include "src/age/format/primitives.h"

#include <gpucrypt_age.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "src/base/error.h"
#include "src/base/quiet_errors.h"

namespace gpucrypt::age {
namespace {

Owned<EVP_PKEY> private_key(const Key& secret) {
  const QuietErrors quiet;
  Owned<EVP_PKEY> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nullptr, secret.data(), secret.size()),
      EVP_PKEY_free);
  require(key != nullptr, "X25519");
  return key;
}

// Crypts one file key, leaving only the tag to be dealt with.
Owned<EVP_CIPHER_CTX> crypt_file_key(const Key& key, const Nonce& nonce, bool encrypt,
                                     const uint8_t* in, uint8_t* out) {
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

void require(bool succeeded, const char* primitive) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed: {}", primitive,
       reason != nullptr ? reason : "it gave no reason");
}

void fill_at_random(Bytes bytes) {
  const QuietErrors quiet;
  require(RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "random generator");
}

X25519Secret::X25519Secret(const Key& secret) : key_(private_key(secret)) {
  size_t size = public_key_.size();
  require(EVP_PKEY_get_raw_public_key(key_.get(), public_key_.data(), &size) == 1, "X25519");
}

X25519Secret X25519Secret::at_random() {
  Key secret;
  fill_at_random(secret);
  return X25519Secret(secret);
}

std::optional<Key> X25519Secret::agree(ConstBytes point) const {
  const QuietErrors quiet;
  const Owned<EVP_PKEY> peer(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, point.data(), point.size()),
      EVP_PKEY_free);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free);
  require(peer != nullptr && context != nullptr && EVP_PKEY_derive_init(context.get()) == 1 &&
              EVP_PKEY_derive_set_peer(context.get(), peer.get()) == 1,
          "X25519");
  Key shared;
  size_t size = shared.size();
  // OpenSSL refuses a result of zeros.
  if (EVP_PKEY_derive(context.get(), shared.data(), &size) != 1) return std::nullopt;
  return shared;
}

void hash_into(const char* hash, std::initializer_list<ConstBytes> parts, Bytes out) {
  const QuietErrors quiet;
  const Owned<EVP_MD> digest(EVP_MD_fetch(nullptr, hash, nullptr), EVP_MD_free);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(digest != nullptr && context != nullptr &&
              EVP_DigestInit_ex(context.get(), digest.get(), nullptr) == 1,
          hash);
  for (const ConstBytes part : parts)
    require(EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1, hash);
  const bool extendable = (EVP_MD_get_flags(digest.get()) & EVP_MD_FLAG_XOF) != 0;
  require((extendable ? EVP_DigestFinalXOF(context.get(), out.data(), out.size())
                      : EVP_DigestFinal_ex(context.get(), out.data(), nullptr)) == 1,
          hash);
}

Key hmac_sha256(ConstBytes key, ConstBytes message) {
  const QuietErrors quiet;
  Key mac;
  // To OpenSSL a null key is none, and not an empty one.
  require(HMAC(EVP_sha256(), key.empty() ? mac.data() : key.data(), static_cast<int>(key.size()),
               message.data(), message.size(), mac.data(), nullptr) != nullptr,
          "HMAC");
  return mac;
}

// One block of RFC 5869. OpenSSL 3.0's HKDF refuses the empty secret that SSH keys use.
Key hkdf_sha256(ConstBytes secret, ConstBytes salt, std::string_view info) {
  return hmac_sha256(hmac_sha256(salt, secret), as_bytes(std::string(info) + '\1'));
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

std::string wrap_key(const Key& key, const FileKey& file_key, const Nonce& nonce) {
  const QuietErrors quiet;
  std::array<uint8_t, sizeof(FileKey) + GPUCRYPT_AGE_TAG_SIZE> wrapped{};
  const auto context = crypt_file_key(key, nonce, true, file_key.data(), wrapped.data());
  require(finish(context.get()) &&
              EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, GPUCRYPT_AGE_TAG_SIZE,
                                  &wrapped[sizeof(FileKey)]) == 1,
          "ChaCha20-Poly1305");
  return std::string(as_text(wrapped));
}

std::optional<FileKey> unwrap_key(const Key& key, std::string_view wrapped, const Nonce& nonce) {
  const QuietErrors quiet;
  FileKey file_key;
  std::string tag(wrapped.substr(sizeof(FileKey)));
  const auto context = crypt_file_key(key, nonce, false, as_bytes(wrapped).data(), file_key.data());
  require(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, GPUCRYPT_AGE_TAG_SIZE,
                              tag.data()) == 1,
          "ChaCha20-Poly1305");
  if (!finish(context.get())) return std::nullopt;
  return file_key;
}

}  // namespace gpucrypt::age
