// Random bytes from the generator that the program has chosen. These throw if it fails.
#pragma once

#include <openssl/types.h>

#include "src/algorithms/algorithm.h"

namespace gpucrypt {

// A null library context is the default one.
void random_bytes(OSSL_LIB_CTX* library, uint8_t* out, size_t size);

// The same from the generator that OpenSSL keeps for secrets.
void random_secret_bytes(OSSL_LIB_CTX* library, uint8_t* out, size_t size);

// A key of the algorithm's size, with DES's parity bits set.
void make_des_key(OSSL_LIB_CTX* library, const Algorithm& algorithm, uint8_t* key);

}  // namespace gpucrypt
