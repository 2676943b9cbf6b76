// SLH-DSA's private keys (FIPS 205).
#pragma once

#include "src/crypto/signature/signing_key.h"

namespace gpucrypt::slh_dsa {

// `bytes` are SK.seed, SK.prf, PK.seed and PK.root, of n bytes each. This needs no OpenSSL that has
// SLH-DSA. Throws if the size is wrong.
std::shared_ptr<const SigningKey> make_key(const SignatureAlgorithm& algorithm,
                                           std::span<const uint8_t> bytes);

// The same from a key of private_library(), to which it keeps a reference. Throws for a public key.
std::shared_ptr<const SigningKey> make_key(const SignatureAlgorithm& algorithm, EVP_PKEY* key);

// The standard's n.
size_t node_size(const SignatureAlgorithm& algorithm);

// From SK.seed, SK.prf and PK.seed to the private key, which ends with the public key's two parts.
// It counts as an operation of the algorithm. Only ROUTE=gpu makes it start a device.
SecretBytes generate_key(const SignatureAlgorithm& algorithm, std::span<const uint8_t> seed);

}  // namespace gpucrypt::slh_dsa
