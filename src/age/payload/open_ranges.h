// From a payload's source to ranges of its plaintext, in any memory.
#pragma once

#include "src/age/io/source.h"
#include "src/age/payload/payload_key.h"
#include "src/device/buffer.h"

namespace gpucrypt::age {

struct Range {
  uint64_t offset;
  Output to;

  uint64_t end() const { return offset + to.size; }
};

// Reads and opens each chunk that the ranges touch, once. They lie within the layout. Returns the
// first chunk that did not verify, if any; those before it are then in place, and no unverified
// byte is. Blocks.
std::optional<uint64_t> open_ranges(const PayloadKey& key, const ReadAt& payload,
                                    const Layout& layout, std::vector<Range> ranges,
                                    const Order& order);

}  // namespace gpucrypt::age
