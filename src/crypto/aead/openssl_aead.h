// Whole messages on one of the default provider's AEADs.
#pragma once

#include "src/crypto/aead/sizes.h"
#include "src/crypto/cipher/key.h"
#include "src/crypto/cpu/context.h"

namespace gpucrypt {

// For calls that are known to be in order. These throw if OpenSSL refuses one.
class OpenSslAead : public OpenSslContext {
 public:
  explicit OpenSslAead(const Algorithm& algorithm)
      : OpenSslContext(required_implementation(algorithm)) {}

  // An empty key keeps the last one.
  void start(Direction direction, Bytes key, Bytes nonce) { check(init(direction, key, nonce)); }

  // With a null `out`, this is AAD.
  void feed(Bytes in, uint8_t* out);

  // Ends a message that is being sealed.
  kernels::Unit take_tag();

  // Ends a message that is being opened, and returns whether the tag is right.
  bool verify_tag(Bytes tag);
};

}  // namespace gpucrypt
