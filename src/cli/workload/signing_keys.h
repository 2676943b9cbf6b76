// Private keys to measure with.
#pragma once

#include <openssl/types.h>

#include <string>
#include <vector>

#include "src/base/owned.h"

namespace gpucrypt::cli {

// The algorithms that have kernels and that this OpenSSL makes keys for, as the statistics name
// them.
std::vector<std::string> signature_algorithms();

// 0 if it is not RSA.
unsigned rsa_bits(const std::string& algorithm);

Owned<EVP_PKEY> generate_key(const std::string& algorithm);

// An RSA key whose two CRT exponents are nearly all zeros, or nearly all ones.
Owned<EVP_PKEY> key_with_extreme_exponents(unsigned bits, bool ones);

}  // namespace gpucrypt::cli
