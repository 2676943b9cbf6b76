// Many signatures in one call.
#pragma once

#include "src/crypto/signature/signing_key.h"

namespace gpucrypt {

struct SignItem {
  const SigningKey* key;
  std::span<const uint8_t> message;
  uint8_t* signature;
};

// The keys may differ, in their algorithms too. If a message does not suit its key and the options,
// this throws before it signs any.
void sign_batch(std::span<const SignItem> items, const SignOptions& options);

}  // namespace gpucrypt
