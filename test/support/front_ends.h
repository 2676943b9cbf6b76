// EVP through OpenSSL alone, the provider and the engine, all in this process.
#pragma once

#include <openssl/evp.h>

#include <memory>

#include "test/support/fixture.h"

namespace gpucrypt::test {

enum class Door { openssl, provider, engine };

// The provider, and the engine where OpenSSL has ENGINE.
std::vector<Door> our_doors();
const char* name_of(Door door);

// The library context of `openssl`, with the legacy provider, or of `provider`, with ours alone.
OSSL_LIB_CTX* library_of(Door door);

// Null but for Door::engine. It is not the default engine.
ENGINE* engine_of(Door door);

// Null if the door lacks the algorithm. Pass engine_of(door) along with it.
const EVP_CIPHER* cipher_of(Door door, const std::string& name);
const EVP_MD* digest_of(Door door, const std::string& name);

using CipherHandle = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

// A context with its cipher and direction set, and no key or IV yet.
CipherHandle start_cipher(Door door, const std::string& name, bool encrypt);
CipherHandle copy_of(const CipherHandle& context);

// Empties the error queue into text.
std::string openssl_errors();

}  // namespace gpucrypt::test
