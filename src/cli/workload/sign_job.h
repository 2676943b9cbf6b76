// A batch of signatures with one key, through the C API, and the same by OpenSSL alone.
#pragma once

#include <gpucrypt.h>
#include <openssl/types.h>

#include <vector>

#include "src/base/owned.h"

namespace gpucrypt::cli {

class SignJob {
 public:
  // Each item is 32 random bytes: for RSA a SHA-256 digest, and otherwise a whole message. The key
  // must outlive the job.
  SignJob(EVP_PKEY* key, size_t count, uint64_t seed);

  void run();

  // Any number of threads may do this at once. It keeps nothing.
  void run_by_openssl(size_t repeats) const;

  // Fails unless OpenSSL verifies what run() wrote last, which is then cleared. Of a longer batch
  // it takes `most` items, spread evenly from the first to the last.
  void verify(size_t most);

 private:
  Owned<EVP_PKEY_CTX> openssl_context(bool signs) const;

  EVP_PKEY* openssl_key_;
  bool is_rsa_;
  Owned<gpucrypt_signing_key> key_{nullptr, gpucrypt_signing_key_free};
  std::vector<uint8_t> messages_;
  std::vector<uint8_t> signatures_;
  std::vector<gpucrypt_sign_item> items_;
};

}  // namespace gpucrypt::cli
