// What a header needs from OpenSSL. All of it is small work, for the CPU.
#pragma once

#include <array>
#include <optional>

#include "src/age/format/bech32.h"
#include "src/base/secret.h"

namespace gpucrypt::age {

using PublicKey = std::array<uint8_t, 32>;
using Key = Secret<std::array<uint8_t, 32>>;
using FileKey = Secret<std::array<uint8_t, 16>>;

void fill_at_random(Bytes bytes);

PublicKey public_key_of(const Key& secret);

// X25519. Gives nothing if `point` is of low order, for which anyone would know the result.
std::optional<Key> shared_secret(const Key& secret, ConstBytes point);

Key hkdf_sha256(ConstBytes secret, ConstBytes salt, std::string_view info);
std::string hmac_sha256(const Key& key, std::string_view message);

// With r = 8, p = 1, and N = 2 to the power of `work_factor`.
Key scrypt(ConstBytes passphrase, std::string_view salt, unsigned work_factor);

// ChaCha20-Poly1305 with a nonce of zeros. Unwrapping takes 32 bytes, and gives nothing if the tag
// is wrong.
std::string wrap(const Key& key, const FileKey& file_key);
std::optional<FileKey> unwrap(const Key& key, std::string_view wrapped);

}  // namespace gpucrypt::age
