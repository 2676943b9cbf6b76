// What the provider's SLH-DSA keys and signatures share.
#pragma once

#include "src/base/secret.h"
#include "src/openssl/provider/forwarding.h"

namespace gpucrypt::provider {

// The entry points of a key manager or a signature, without the closing entry.
Functions slh_dsa_key_functions(const Original& original);
Functions slh_dsa_signature_functions(const Original& original);

const Original& key_manager_of(const SignatureAlgorithm& algorithm);

// Leaves `to` as it is unless `params` has bytes of that name.
void copy_bytes(const OSSL_PARAM params[], const char* name, SecretBytes& to);

}  // namespace gpucrypt::provider
