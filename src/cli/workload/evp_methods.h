// Finds algorithms in OpenSSL alone, in the provider and in the engine.
#pragma once

#include <openssl/evp.h>

#include "src/cli/workload/workload.h"

namespace gpucrypt::cli {

// Both methods are null if the front end lacks the algorithm. They last as long as the process.
struct EvpMethod {
  const EVP_CIPHER* cipher = nullptr;
  const EVP_MD* digest = nullptr;
  ENGINE* engine = nullptr;
};

// Call this before any other use of OpenSSL: an openssl.cnf could make gpucrypt its own peer.
void ignore_openssl_configuration();

EvpMethod evp_method(const gpucrypt_algorithm& algorithm, FrontEnd front_end);
bool evp_offers(const gpucrypt_algorithm& algorithm, FrontEnd front_end);

[[noreturn]] void fail_with_openssl_error();

inline void check_evp(int result) {
  if (result <= 0) fail_with_openssl_error();
}

}  // namespace gpucrypt::cli
