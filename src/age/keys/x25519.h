// age's own keys.
#pragma once

#include "src/age/keys/key.h"

namespace gpucrypt::age {

constexpr std::string_view x25519_recipient_prefix = "age1";
constexpr std::string_view x25519_identity_prefix = "AGE-SECRET-KEY-1";

// Each gives null unless the text is such a key.
std::shared_ptr<const Recipient> parse_x25519_recipient(std::string_view line);
std::shared_ptr<const Identity> parse_x25519_identity(std::string_view line);

// The steps that SSH's Ed25519 keys share. The first two throw for a point of low order.
Key agree_with_recipient(const X25519Secret& ephemeral, ConstBytes point,
                         const Recipient& recipient);
Key agree_with_share(const X25519Secret& secret, ConstBytes share);
Key wrapping_key(const Key& shared, ConstBytes share, const PublicKey& recipient,
                 std::string_view label);

}  // namespace gpucrypt::age
