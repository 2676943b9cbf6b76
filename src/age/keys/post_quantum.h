// age's mlkem768x25519 keys: HPKE (RFC 9180) over the hybrid of ML-KEM-768 and X25519.
#pragma once

#include "src/age/keys/key.h"

namespace gpucrypt::age {

constexpr std::string_view post_quantum_type = "mlkem768x25519";
constexpr std::string_view post_quantum_recipient_prefix = "age1pq1";
constexpr std::string_view post_quantum_identity_prefix = "AGE-SECRET-KEY-PQ-1";

// Throws, naming the version needed, if this OpenSSL has no ML-KEM.
void require_ml_kem();

// Each gives null unless the text is such a key. ML-KEM is needed only once the key is.
std::shared_ptr<const Recipient> parse_post_quantum_recipient(std::string_view line);
std::shared_ptr<const Identity> parse_post_quantum_identity(std::string_view line);

}  // namespace gpucrypt::age
