#include "src/openssl/aead/tag_substitution.h"

#include <openssl/core_names.h>

#include "src/base/quiet_errors.h"

namespace gpucrypt {
namespace {

using kernels::Unit;

// OpenSSL gives a tag only when encrypting, and takes one only when decrypting.
void set_direction(OpenSslAead& context, Direction direction) { context.start(direction, {}, {}); }

void set_tag(OpenSslAead& context, const Secret<Unit>& tag, size_t size) {
  context.check(context.set_bytes(OSSL_CIPHER_PARAM_AEAD_TAG, tag.w, size));
}

// A second tag under one nonce would give the authentication key away, so OpenSSL's is replaced.
void replace_made_tag(OpenSslAead& context, const Secret<Unit>& tag) {
  // ChaCha20-Poly1305 lets a sealer choose a length beforehand, and reports it.
  const size_t chosen = context.get_size(OSSL_CIPHER_PARAM_AEAD_TAGLEN);
  set_direction(context, Direction::decrypt);
  set_tag(context, tag, full_tag_size);
  if (chosen != 0 && chosen < full_tag_size) set_tag(context, tag, chosen);
  set_direction(context, Direction::encrypt);
}

// The tag that an opener has been given. Returns its size, which is 0 if there is none.
size_t read_given_tag(OpenSslAead& context, Unit& tag) {
  const size_t size = context.get_size(OSSL_CIPHER_PARAM_AEAD_TAGLEN);
  set_direction(context, Direction::encrypt);
  const QuietErrors quiet;
  const bool has_one = context.get_bytes(OSSL_CIPHER_PARAM_AEAD_TAG, &tag, size);
  set_direction(context, Direction::decrypt);
  return has_one ? size : 0;
}

}  // namespace

bool end_with_tag(OpenSslAead& context, Direction direction, const Secret<Unit>& tag,
                  const Secret<Unit>& tag_of_context, const std::function<bool()>& ending) {
  if (direction == Direction::encrypt) {
    const bool ended = ending();
    if (ended) replace_made_tag(context, tag);
    return ended;
  }
  // The tag that OpenSSL checks is as wrong for its message as the given one is for ours.
  Secret<Unit> given;
  const size_t size = read_given_tag(context, given);
  if (size != 0) set_tag(context, given ^ tag ^ tag_of_context, size);
  const bool ended = ending();
  if (size != 0) set_tag(context, given, size);
  return ended;
}

}  // namespace gpucrypt
