// How a message becomes the input of a SignRequest.
#pragma once

#include <openssl/types.h>

#include <optional>
#include <span>

#include "src/base/secret.h"

namespace gpucrypt {

struct SignOptions {
  // The hash that the message is a digest of, from private_library(). Null for a whole message.
  const EVP_MD* digest = nullptr;

  // RSA: PSS in place of PKCS #1 v1.5, and its salt's size. No size means the digest's.
  bool pss = false;
  std::optional<size_t> salt_size = {};

  // SLH-DSA.
  std::span<const uint8_t> context = {};
  bool deterministic = false;
};

struct EncodedMessage {
  SecretBytes input;
  SecretBytes randomness;
};

}  // namespace gpucrypt
