// Key objects (EVP_SKEY), which OpenSSL has from 3.5.
//
// EVP lets a key object start only a cipher of the provider that holds it, and a program that does
// not name a provider gets the preferred one's of both. So this provider must hold keys, and must
// then also have the ciphers that gpucrypt lacks, such as CCM. Both are the default provider's own
// code, passed through.
#pragma once

#include <openssl/core.h>

#include <vector>

namespace gpucrypt::provider {

inline constexpr int key_object_operation = 15;

// Neither has a closing entry, and both are empty before OpenSSL 3.5.
struct PassedThrough {
  std::vector<OSSL_ALGORITHM> key_types;
  std::vector<OSSL_ALGORITHM> ciphers;
};

const PassedThrough& passed_through();

}  // namespace gpucrypt::provider
