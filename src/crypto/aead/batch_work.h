// A batch, cut between its items into tasks of one launch each.
#pragma once

#include "src/crypto/aead/batch.h"
#include "src/crypto/batch/packer.h"

namespace gpucrypt {

class BatchWork final : public transfer::Work {
 public:
  // `verdicts` is empty when sealing. The items that `skipped` lists, in order, are left out.
  BatchWork(const Batch& batch, const Output& verdicts, std::span<const uint32_t> skipped,
            size_t total, const MemoryKinds& data);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return *batch_.algorithm().aead_kernels->batch; }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  const Batch& batch_;
  Output verdicts_;
  BatchPacker packer_;
};

}  // namespace gpucrypt
