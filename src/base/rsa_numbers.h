// OpenSSL's large numbers, and RSA keys made of them.
#pragma once

#include <openssl/bn.h>

#include "src/base/owned.h"

namespace gpucrypt::rsa {

// Wiped when it ends.
using Number = Owned<BIGNUM>;

Number new_number();

// Throws unless one of OpenSSL's calls has returned success.
void check_openssl(int result);

// Each makes a plain RSA key. A null library context is the default one.
Owned<EVP_PKEY> key_from_params(OSSL_LIB_CTX* library, OSSL_PARAM* params);
Owned<EVP_PKEY> key_from_primes(OSSL_LIB_CTX* library, const BIGNUM* p, const BIGNUM* q,
                                const BIGNUM* exponent);

}  // namespace gpucrypt::rsa
