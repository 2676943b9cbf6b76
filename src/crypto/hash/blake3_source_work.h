// BLAKE3's tiles from a source. Each thread reads straight into a slot, or into a buffer that stays
// in its cache, which saves the pass through main memory that a caller's own buffer would cost.
#pragma once

#include "kernels/hashes/blake3.h"
#include "src/crypto/hash/source.h"
#include "src/transfer/work.h"

namespace gpucrypt {

class Blake3SourceWork final : public transfer::Work {
 public:
  // Gives each of `chains` the chaining value of one whole tile, from `offset` in the source on.
  Blake3SourceWork(const kernels::Blake3Mode& mode, const HashSource& source, uint64_t offset,
                   uint64_t first_tile, std::span<kernels::Blake3Chain> chains);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return kernels::blake3_kernels.tiles; }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  const kernels::Blake3Mode& mode_;
  const HashSource& source_;
  uint64_t offset_;
  uint64_t tile_;
  std::span<kernels::Blake3Chain> chains_;
};

}  // namespace gpucrypt
