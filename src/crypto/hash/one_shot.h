// Whole messages in one call: one, or many.
#pragma once

#include "src/crypto/hash/hash_spec.h"
#include "src/crypto/hash/message_list.h"

namespace gpucrypt {

// The digest's size has been checked.
void hash_message(const Algorithm& algorithm, const Input& in, const Output& digest,
                  const Order& order);

// Writes the spec's output for each row, back to back.
void hash_batch(const HashSpec& spec, const MessageList& rows, const Output& out,
                const Order& order);

}  // namespace gpucrypt
