// Hands a hash's state from our kernels to OpenSSL, by way of OpenSSL 4's serialized form.
#pragma once

#include "src/crypto/hash/openssl_hash.h"

namespace gpucrypt {

// A message that has reached `state` after `absorbed` bytes, which are whole blocks. Throws if this
// OpenSSL's form is not one that we know.
OpenSslHash openssl_hash_at(const Algorithm& algorithm, const kernels::HashState& state,
                            uint64_t absorbed);

}  // namespace gpucrypt
