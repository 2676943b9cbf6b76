#pragma once

#include "src/crypto/cipher/padded.h"
#include "src/openssl/ciphers.h"
#include "src/openssl/provider/context.h"

namespace gpucrypt::provider {

struct CipherContext {
  CipherContext(const Context& owner, const Algorithm& algorithm)
      : provider(owner), cipher(algorithm), key_size(algorithm.key_size) {}
  CipherContext(const CipherContext& other)
      : provider(other.provider),
        cipher(other.cipher),
        key_size(other.key_size),
        tls(other.tls == nullptr ? nullptr : std::make_unique<OpenSslCipher>(*other.tls)) {}
  CipherContext& operator=(const CipherContext&) = delete;

  const Algorithm& algorithm() const { return cipher.stream().algorithm(); }

  const Context& provider;
  PaddedCipher cipher;
  size_t key_size;

  // OpenSSL's own context, which takes over once libssl asks for TLS 1.2's record handling.
  std::unique_ptr<OpenSslCipher> tls;

  // Callers may ask for the IV by address.
  Secret<Iv> shown_iv;
};

// The entry points that deal in parameters.
void add_parameter_functions(const Algorithm& algorithm, Functions& functions);

int set_parameters(CipherContext& context, const OSSL_PARAM params[]);

}  // namespace gpucrypt::provider
