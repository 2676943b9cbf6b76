#include "src/crypto/hash/openssl_hash.h"

#include <openssl/core_names.h>

namespace gpucrypt {

void OpenSslHash::set_output_size(size_t size) {
  context_->check(context_->set_size(OSSL_DIGEST_PARAM_XOFLEN, size));
}

}  // namespace gpucrypt
