#pragma once

#include <openssl/types.h>

#include "src/base/owned.h"

namespace gpucrypt::rsa {

// A fixed key of 2048, 3072 or 4096 bits that guards nothing, for known answers.
Owned<EVP_PKEY> sample_key(unsigned bits);

}  // namespace gpucrypt::rsa
