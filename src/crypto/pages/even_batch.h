// Finds the batches of items that are really pages.
#pragma once

#include <optional>
#include <span>

#include "src/algorithms/algorithm.h"
#include "src/crypto/pages/page_set.h"

namespace gpucrypt {

struct EvenBatch {
  Input key;
  PageSet pages;
};

// Gives a result if there are many items of one size under one key, whose buffers are evenly spaced
// and whose data a kernel can reach. It leaves a batch that is wrong to the checks of its items.
std::optional<EvenBatch> as_even_batch(const Algorithm& algorithm, PageJob job,
                                       std::span<const gpucrypt_aead_item> items,
                                       uint8_t* verdicts);

}  // namespace gpucrypt
