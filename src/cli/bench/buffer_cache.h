#pragma once

#include <array>

#include "src/cli/io/memory_block.h"

namespace gpucrypt::cli {

// Buffers that last from case to case, since pinning and filling take longer than measuring.
// Asking for more than before moves a buffer.
class BufferCache {
 public:
  // Every place has the same bytes: random ones, or with `fixed` one value throughout.
  const uint8_t* input(gpucrypt_place place, size_t size, bool fixed);
  uint8_t* output(gpucrypt_place place, size_t size);

 private:
  std::array<std::array<MemoryBlock, 2>, 3> inputs_;  // by place, then random and fixed
  std::array<MemoryBlock, 3> outputs_;
};

}  // namespace gpucrypt::cli
