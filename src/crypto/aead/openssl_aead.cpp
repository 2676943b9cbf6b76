#include "src/crypto/aead/openssl_aead.h"

#include <openssl/core_names.h>

#include "src/base/quiet_errors.h"

namespace gpucrypt {

void OpenSslAead::feed(Bytes in, uint8_t* out) {
  size_t written = 0;
  if (!in.empty()) check(process(Entry::update, in.data(), in.size(), out, in.size(), &written));
}

kernels::Unit OpenSslAead::take_tag() {
  kernels::Unit tag = {};
  size_t written = 0;
  check(finish(nullptr, 0, &written) && get_bytes(OSSL_CIPHER_PARAM_AEAD_TAG, &tag, sizeof tag));
  return tag;
}

bool OpenSslAead::verify_tag(Bytes tag) {
  check(set_bytes(OSSL_CIPHER_PARAM_AEAD_TAG, tag.data(), tag.size()));
  const QuietErrors quiet;
  size_t written = 0;
  return finish(nullptr, 0, &written);
}

}  // namespace gpucrypt
