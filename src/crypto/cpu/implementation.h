// The CPU path: OpenSSL's own implementations, called through their dispatch tables. EVP would lead
// back into this plugin whenever it is the default engine.
#pragma once

#include <openssl/core.h>

#include "src/algorithms/algorithm.h"
#include "src/base/error.h"

namespace gpucrypt {

struct Implementation {
  const char* names;  // OpenSSL's whole list, separated by colons
  const OSSL_DISPATCH* functions;
  void* provider_context;

  // For example find<OSSL_FUNC_cipher_update_fn>(OSSL_FUNC_CIPHER_UPDATE). Null if it has none.
  template <class Function>
  Function* find(int id) const {
    for (const OSSL_DISPATCH* entry = functions; entry->function_id != 0; ++entry) {
      if (entry->function_id == id) return reinterpret_cast<Function*>(entry->function);
    }
    return nullptr;
  }
};

// The default provider's; null if it has none. Takes no lock once it has answered.
const Implementation* default_implementation(const Algorithm& algorithm);

// The same, but it also tries the legacy provider, which takes a millisecond to load.
const Implementation* openssl_implementation(const Algorithm& algorithm);

// Whether the algorithm has a CPU path with this OpenSSL. Only then is it offered.
bool is_available(const Algorithm& algorithm);

// EVP_CIPH_CBC_MODE and its kin.
unsigned evp_mode(const Algorithm& algorithm);

// A failure for which OpenSSL's own code would give `reason`, one of <openssl/proverr.h>.
class Refusal : public Error {
 public:
  Refusal(int reason, gpucrypt_status status, const std::string& cause)
      : Error(status, cause), reason_(reason) {}

  int reason() const { return reason_; }

 private:
  int reason_;
};

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int reason, gpucrypt_status status,
                                                   Format<Arguments...> format,
                                                   const Arguments&... arguments) {
  throw Refusal(reason, status, text(format, arguments...));
}

}  // namespace gpucrypt
