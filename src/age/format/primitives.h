// What a header needs from OpenSSL. All of it is small work, for the CPU.
#pragma once

#include <openssl/types.h>

#include <array>
#include <optional>
#include <string>

#include "src/age/format/bytes.h"
#include "src/base/owned.h"
#include "src/base/secret.h"

namespace gpucrypt::age {

using PublicKey = std::array<uint8_t, 32>;
using Key = Secret<std::array<uint8_t, 32>>;
using FileKey = Secret<std::array<uint8_t, 16>>;
using Nonce = std::array<uint8_t, 12>;

// Throws with OpenSSL's reason unless its call succeeded.
void require(bool succeeded, const char* primitive);

void fill_at_random(Bytes bytes);

class X25519Secret {
 public:
  explicit X25519Secret(const Key& secret);
  static X25519Secret at_random();

  const PublicKey& public_key() const { return public_key_; }

  // Gives nothing if `point` is of low order, for which anyone would know the result.
  std::optional<Key> agree(ConstBytes point) const;

 private:
  Owned<EVP_PKEY> key_;
  PublicKey public_key_{};
};

// Hashes the parts as one message. `out` is of the hash's own size, or for SHAKE of any.
void hash_into(const char* hash, std::initializer_list<ConstBytes> parts, Bytes out);

Key hmac_sha256(ConstBytes key, ConstBytes message);
Key hkdf_sha256(ConstBytes secret, ConstBytes salt, std::string_view info);

// With r = 8, p = 1, and N = 2 to the power of `work_factor`.
Key scrypt(ConstBytes passphrase, std::string_view salt, unsigned work_factor);

// ChaCha20-Poly1305. Unwrapping takes `wrapped_key_size` bytes, and gives nothing for a wrong tag.
constexpr size_t wrapped_key_size = 32;
std::string wrap_key(const Key& key, const FileKey& file_key, const Nonce& nonce = {});
std::optional<FileKey> unwrap_key(const Key& key, std::string_view wrapped,
                                  const Nonce& nonce = {});

}  // namespace gpucrypt::age
