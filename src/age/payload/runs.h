// Runs of chunks between a caller's own buffers, each one batch. gpucrypt_age.h has the contracts.
#pragma once

#include <gpucrypt.h>

#include "src/age/format/primitives.h"

namespace gpucrypt::age {

struct Run {
  uint64_t first;
  bool last;
  const uint8_t* in;
  uint8_t* out;
  size_t size;  // of `in`
  const gpucrypt_order* order;
};

void seal_run(const Key& key, const Run& run);

// Sets `verified` even when it fails.
void open_run(const Key& key, const Run& run, size_t& verified);

}  // namespace gpucrypt::age
