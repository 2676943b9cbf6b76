#pragma once

#include <gpucrypt.h>

#include <memory>

#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// Memory in any place, wiped when freed. Ordinary memory costs nothing until it is used.
class MemoryBlock {
 public:
  MemoryBlock() = default;
  MemoryBlock(size_t capacity, gpucrypt_place place);

  // The first `size` bytes. Only what has been asked for here is wiped.
  Bytes first(size_t size);

  size_t capacity() const { return memory_ ? memory_.get_deleter().capacity : 0; }

 private:
  struct Release {
    gpucrypt_place place;
    size_t capacity;
    size_t used;
    void operator()(uint8_t* memory) const;
  };

  std::unique_ptr<uint8_t, Release> memory_;
};

}  // namespace gpucrypt::cli
