// Seals or opens the items of a batch, by whichever way suits them.
#pragma once

#include "src/crypto/aead/batch.h"

namespace gpucrypt {

// `verdicts` is empty, or has a byte for each item. Returns how many were rejected, which an
// asynchronous call cannot know and gives as 0.
size_t run_batch(const Batch& batch, const Output& verdicts, const Order& order);

}  // namespace gpucrypt
