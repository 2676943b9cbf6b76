// One message being hashed: by the library, or by OpenSSL if only that has the hash.
#pragma once

#include <openssl/evp.h>

#include "src/base/owned.h"
#include "src/base/secret.h"
#include "src/cli/commands/sum/hash_type.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// What is asked beyond the hash itself. The key, the context and seeking are for BLAKE3.
struct HashParameters {
  std::optional<SecretBytes> key;
  std::optional<std::string> key_context;  // for deriving a key
  size_t seek = 0;                         // bytes of output to pass over
  unsigned threads = 0;                    // 0 for one a core

  bool is_plain() const { return !key && !key_context && seek == 0; }
};

bool is_available(const HashType& hash);

class HashContext {
 public:
  HashContext(const HashType& hash, const HashParameters& parameters);

  void update(ConstBytes data);
  SecretBytes finish();

  // Null for a hash of OpenSSL's.
  gpucrypt_hash* library_context() const { return ours_.get(); }

 private:
  void start_openssl(const HashType& hash);

  size_t seek_;
  size_t size_;
  Owned<gpucrypt_hash> ours_{nullptr, gpucrypt_hash_free};
  Owned<EVP_MD_CTX> openssl_{nullptr, EVP_MD_CTX_free};
};

}  // namespace gpucrypt::cli
