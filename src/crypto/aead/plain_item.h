// A short way for one message in ordinary memory. Checking it as a Batch would take longer than
// OpenSSL needs to seal a small one.
#pragma once

#include <optional>

#include "src/crypto/aead/item.h"

namespace gpucrypt {

// Nothing if a buffer is elsewhere, or if one that is written overlaps another. A Batch then takes
// the item, or says what is wrong with it. Throws for a wrong size or a null buffer.
std::optional<Item> as_plain_item(const Algorithm& algorithm, Direction direction,
                                  const gpucrypt_aead_item& given);

}  // namespace gpucrypt
