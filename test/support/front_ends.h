// EVP through OpenSSL alone, the provider and the engine, all in this process.
#pragma once

#include <openssl/evp.h>

#include <memory>

#include "test/support/fixture.h"

namespace gpucrypt::test {

enum class FrontEnd { openssl, provider, engine };

// The provider, and the engine where OpenSSL has ENGINE.
std::vector<FrontEnd> our_front_ends();
const char* name_of(FrontEnd front_end);

// The library context of `openssl`, with the legacy provider, or of `provider`, with ours alone.
OSSL_LIB_CTX* library_of(FrontEnd front_end);

// Null but for FrontEnd::engine. It is not the default engine.
ENGINE* engine_of(FrontEnd front_end);

// Null if the front end lacks the algorithm. Pass engine_of(front end) along with it.
const EVP_CIPHER* cipher_of(FrontEnd front_end, const std::string& name);
const EVP_MD* digest_of(FrontEnd front_end, const std::string& name);

using CipherHandle = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

// A context with its cipher and direction set, and no key or IV yet.
CipherHandle start_cipher(FrontEnd front_end, const std::string& name, bool encrypt);
CipherHandle copy_of(const CipherHandle& context);

// Empties the error queue into text.
std::string openssl_errors();

}  // namespace gpucrypt::test
