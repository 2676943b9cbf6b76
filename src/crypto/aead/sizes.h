// The sizes that an AEAD takes.
#pragma once

#include "src/algorithms/algorithm.h"

namespace gpucrypt {

// Throws if `more` bytes would take a message that has `size` past the mode's limit.
void check_message_length(const Algorithm& algorithm, uint64_t size, uint64_t more);

// These throw unless the C API takes the size.
void check_nonce_size(const Algorithm& algorithm, size_t size);
void check_tag_size(const Algorithm& algorithm, size_t size);

}  // namespace gpucrypt
