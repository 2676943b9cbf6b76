// What the engine and the provider both do for a digest.
#pragma once

#include "src/crypto/hash/hasher.h"
#include "src/openssl/buffers.h"

namespace gpucrypt {

[[gnu::always_inline]] inline void update_digest(Hasher& hasher, const uint8_t* in, size_t size) {
  const Input buffer = evp_buffer(in, size);
  hasher.update(hasher.may_use_device(size) ? located(buffer) : buffer);
}

// Whether the hash takes SSL 3's master secret.
inline bool takes_master_secret(const Algorithm& algorithm) { return algorithm.name == "sha1"; }

// Makes the digest to come that of SSL 3's CertificateVerify message (RFC 6101, section 5.6.8).
void add_master_secret(Hasher& hasher, const uint8_t* secret, size_t size);

}  // namespace gpucrypt
