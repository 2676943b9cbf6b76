#include "src/crypto/aead/sizes.h"

#include <openssl/proverr.h>

#include "src/crypto/cpu/refusal.h"

namespace gpucrypt {

void check_message_length(const Algorithm& algorithm, uint64_t size, uint64_t more) {
  const uint64_t longest = algorithm.aead->longest_message;
  if (more > longest - size) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_LENGTH,
           "a message of {} has at most {} bytes", algorithm.name, longest);
  }
}

void check_nonce_size(const Algorithm& algorithm, size_t size) {
  const AeadMode& mode = *algorithm.aead;
  if (size >= mode.least_nonce_size && size <= mode.most_nonce_size) return;
  fail(GPUCRYPT_ERROR_IV, "{} takes a nonce of {}{} bytes, not {}", algorithm.name,
       mode.has_fixed_nonce_size() ? "" : text("{} to ", mode.least_nonce_size),
       mode.most_nonce_size, size);
}

void check_tag_size(const Algorithm& algorithm, size_t size) {
  if (algorithm.aead->takes_tag_size(size)) return;
  fail(GPUCRYPT_ERROR_LENGTH, "{} takes a tag of {} bytes, not {}", algorithm.name,
       algorithm.aead->tag_sizes, size);
}

}  // namespace gpucrypt
