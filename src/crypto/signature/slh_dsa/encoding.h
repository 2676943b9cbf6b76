// The message M' that SLH-DSA signs (FIPS 205, section 10.2).
#pragma once

#include "src/crypto/signature/encoding.h"

namespace gpucrypt::slh_dsa {

// The pure form, or HashSLH-DSA's if the options name a digest. `node_size` random bytes go with
// it, unless the signature is to be deterministic.
EncodedMessage encode(std::span<const uint8_t> message, const SignOptions& options,
                      size_t node_size);

}  // namespace gpucrypt::slh_dsa
