// The one place that relies on behaviour which OpenSSL does not document.
//
// When a message's data has run elsewhere, OpenSSL's context holds a message of the AAD alone. That
// context must still end the message and answer for its tag, or we would have to copy each
// release's rules on what may follow the end. So the tag in it is exchanged. This relies on:
//
//  1. An init without a key or an IV changes the direction, and nothing else.
//  2. A context has one tag for both directions: what is set while it decrypts can be read while it
//     encrypts, and the other way round.
//
// test/openssl/tag_substitution_test.cpp checks both on the OpenSSL that it is built for.
#pragma once

#include <functional>

#include "src/crypto/aead/openssl_aead.h"

namespace gpucrypt {

// Calls `ending`, which ends the message in `context`, as if the right tag were `tag` rather than
// `tag_of_context`. Returns what `ending` does.
bool end_with_tag(OpenSslAead& context, Direction direction, const Secret<kernels::Unit>& tag,
                  const Secret<kernels::Unit>& tag_of_context, const std::function<bool()>& ending);

}  // namespace gpucrypt
