// A hash whose one message is parallel work, and which brings its own code for that.
#pragma once

#include <span>

#include "src/algorithms/algorithm.h"
#include "src/crypto/hash/stream.h"

namespace gpucrypt {

struct WholeMessage {
  Input in;
  Output digest;
};

struct TreeHash {
  // A null algorithm keeps the message on this thread, outside the router and the statistics.
  std::unique_ptr<HashStream> (*begin)(const Algorithm* routed_as);

  // A whole message: over the router, and on this thread outside it.
  void (*digest)(const Algorithm& algorithm, const Input& in, const Output& digest,
                 const Order& order);
  void (*digest_on_cpu)(const uint8_t* in, size_t size, uint8_t* digest, size_t digest_size);

  // Several long messages in GPU memory.
  void (*digest_side_by_side)(const Algorithm& algorithm, std::span<const WholeMessage> messages,
                              const Order& order);

  // The kernel for pages, which takes a chunk of this size with each thread.
  const kernels::Kernel& pages;
  size_t chunk_size;
};

}  // namespace gpucrypt
