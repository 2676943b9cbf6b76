// The RSA_METHOD through which both the engine and the provider get RSA signatures.
//
// It is OpenSSL's own, but for the private-key operation of signing. OpenSSL has by then checked
// the parameters, hashed the message and made any PSS padding, and has not yet blinded anything.
// That matters: jobs on one thread share OpenSSL's blinding, so none may pause under it.
#pragma once

#include <openssl/rsa.h>

namespace gpucrypt {

const RSA_METHOD* rsa_method();

}  // namespace gpucrypt
