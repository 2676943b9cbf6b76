// The CPU path: OpenSSL's own implementations, called through their dispatch tables. EVP would lead
// back into this plugin whenever it is the default engine.
#pragma once

#include <openssl/core_dispatch.h>
#include <openssl/types.h>

#include "src/algorithms/algorithm.h"

namespace gpucrypt {

// Entry points that came after OpenSSL 3.0. A build for 3.0 also runs on releases that have them.
inline constexpr int digest_squeeze_id = 14;
inline constexpr int digest_copy_id = 15;
inline constexpr int digest_serialize_id = 16;
inline constexpr int digest_deserialize_id = 17;

// For example find_function<OSSL_FUNC_cipher_update_fn>(table, OSSL_FUNC_CIPHER_UPDATE). Null if
// the table has none.
template <class Function>
Function* find_function(const OSSL_DISPATCH* table, int id) {
  for (const OSSL_DISPATCH* entry = table; entry->function_id != 0; ++entry) {
    if (entry->function_id == id) return reinterpret_cast<Function*>(entry->function);
  }
  return nullptr;
}

struct Implementation {
  const Algorithm* algorithm;
  const char* names;  // OpenSSL's whole list, separated by colons
  const OSSL_DISPATCH* functions;
  void* provider_context;

  // What OpenSslContext calls, since searching the table costs as much as hashing a block. Each is
  // null where the table has none.
  void* (*new_context)(void* provider_context);
  void* (*duplicate)(void* context);
  void (*copy)(void* to, void* from);
  void (*free_context)(void* context);
  int (*get_params)(void* context, OSSL_PARAM params[]);
  int (*set_params)(void* context, const OSSL_PARAM params[]);
  OSSL_FUNC_cipher_encrypt_init_fn* encrypt_init;
  OSSL_FUNC_cipher_decrypt_init_fn* decrypt_init;
  OSSL_FUNC_cipher_update_fn* update;
  OSSL_FUNC_cipher_cipher_fn* cipher;
  OSSL_FUNC_digest_init_fn* digest_init;
  OSSL_FUNC_digest_update_fn* digest_update;
  int (*finish)(void* context, uint8_t* out, size_t* written, size_t room);
  int (*squeeze)(void* context, uint8_t* out, size_t* written, size_t size);
  int (*serialize)(void* context, uint8_t* out, size_t* size);
  int (*deserialize)(void* context, const uint8_t* in, size_t size);

  template <class Function>
  Function* find(int id) const {
    return find_function<Function>(functions, id);
  }
};

// The default provider's; null if it has none. Takes no lock once it has answered.
const Implementation* default_implementation(const Algorithm& algorithm);

// The same, but it throws if there is none.
const Implementation& required_implementation(const Algorithm& algorithm);

// As default_implementation(), but it also tries the legacy provider, which takes a millisecond to
// load.
const Implementation* openssl_implementation(const Algorithm& algorithm);

// Whether the algorithm has a CPU path with this OpenSSL. Only then is it offered.
bool is_available(const Algorithm& algorithm);

// The provider that default_implementation() draws on, in a library context of our own.
const OSSL_PROVIDER* private_default_provider();
OSSL_LIB_CTX* private_library();

}  // namespace gpucrypt
