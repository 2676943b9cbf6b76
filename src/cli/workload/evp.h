// Finds algorithms in OpenSSL alone, in the provider and in the engine.
#pragma once

#include <openssl/evp.h>

#include "src/tool/trial/work.h"

namespace gpucrypt::tool {

// Both methods are null if the door lacks the algorithm. They last as long as the process.
struct EvpMethod {
  const EVP_CIPHER* cipher = nullptr;
  const EVP_MD* digest = nullptr;
  ENGINE* engine = nullptr;
};

// Call this before any other use of OpenSSL: an openssl.cnf could make gpucrypt its own peer.
void ignore_openssl_configuration();

EvpMethod evp_method(const gpucrypt_algorithm& algorithm, Door door);
bool evp_offers(const gpucrypt_algorithm& algorithm, Door door);

[[noreturn]] void fail_with_openssl_error();

inline void check_evp(int result) {
  if (result <= 0) fail_with_openssl_error();
}

}  // namespace gpucrypt::tool
