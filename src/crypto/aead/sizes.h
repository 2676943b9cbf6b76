// What the table of algorithms knows about an AEAD.
#pragma once

#include "kernels/aead/aead.h"
#include "src/crypto/cipher/key.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt {

inline constexpr size_t full_tag_size = 16;
inline constexpr size_t usual_nonce_size = 12;
inline constexpr size_t longest_nonce = 128;

struct MacField;

struct AeadScheme {
  const kernels::Aead& kernels;
  const MacField& field;
  uint64_t longest_message;
};

// The cipher without authentication that has the same keystream.
const Algorithm& keystream_of(const Algorithm& aead);

// Throws if `more` bytes would take a message that has `size` past the mode's limit.
void check_message_length(const Algorithm& algorithm, uint64_t size, uint64_t more);

// These throw unless the C API takes the size.
void check_nonce_size(const Algorithm& algorithm, size_t size);
void check_tag_size(const Algorithm& algorithm, size_t size);

// Whether the CPU does a part of a message about as fast as OpenSSL does a whole one.
bool keeps_pace_in_parts(const Algorithm& algorithm);

// The call for a part of one message, which starts at `position`.
Call call_for_part(const Algorithm& algorithm, uint64_t position, const Input& in,
                   const Output& out, const Order& order);

}  // namespace gpucrypt
