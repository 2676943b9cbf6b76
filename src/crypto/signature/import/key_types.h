// From OpenSSL's keys to ours.
#pragma once

#include "src/crypto/signature/signing_key.h"

namespace gpucrypt {

// `key` belongs to private_library(), and must not change from now on. A reference may be kept.
// Any RSA or RSA-PSS private key will do, though not each suits the GPU. Throws for a type that we
// do not sign with, and for a public key.
std::shared_ptr<const SigningKey> make_signing_key(EVP_PKEY* key);

// From the contents of a PEM or DER file. `passphrase` may be null.
std::shared_ptr<const SigningKey> read_signing_key(std::span<const uint8_t> contents,
                                                   const char* passphrase);

}  // namespace gpucrypt
