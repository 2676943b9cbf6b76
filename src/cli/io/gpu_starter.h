#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <vector>

#include "src/cli/io/memory_block.h"

namespace gpucrypt::cli {

// The library sees one call at a time, so it is late to start the GPU. A command knows how much
// is still to come: once that is long work for the CPU, this starts the GPU and pins buffers for
// it, in the background, while the CPU goes on.
class GpuStarter {
 public:
  // The sizes of the pinned buffers to make.
  explicit GpuStarter(std::vector<size_t> sizes) : sizes_(std::move(sizes)) {}

  // Reports library calls that took `seconds` for `bytes`, with `remaining` bytes to go.
  void record(uint64_t bytes, double seconds, std::optional<uint64_t> remaining);

  // The pinned buffers, once, when they are ready. Empty otherwise, and if there is no GPU.
  std::vector<MemoryBlock> take_buffers();

 private:
  std::vector<size_t> sizes_;
  uint64_t bytes_ = 0;
  double seconds_ = 0;
  bool decided_ = false;
  std::future<std::vector<MemoryBlock>> buffers_;
};

}  // namespace gpucrypt::cli
