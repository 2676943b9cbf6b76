// RSA keys for tests, and OpenSSL's own signatures with them.
#pragma once

#include <openssl/evp.h>

#include "src/base/owned.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {

using OpenSslKey = Owned<EVP_PKEY>;

// Each of the pairs is an option of `openssl genpkey`.
OpenSslKey generate_key(const char* type,
                        std::initializer_list<std::pair<const char*, const char*>> options);

// With a passphrase the key is encrypted.
Data key_file(const OpenSslKey& key, const char* format, const char* passphrase = nullptr,
              int selection = EVP_PKEY_KEYPAIR);

// The options are those of `openssl pkeyutl`.
using PkeyOptions = std::vector<std::pair<std::string, std::string>>;
Data openssl_signature(const OpenSslKey& key, const Data& input, const PkeyOptions& options);
bool openssl_verifies(const OpenSslKey& key, const Data& input, const Data& signature,
                      const PkeyOptions& options);

// Random bytes below any modulus of this size, and the private operation on them.
Data raw_input(Random& random, size_t size);
Data raw_signature(const OpenSslKey& key, const Data& input);

}  // namespace gpucrypt::test
