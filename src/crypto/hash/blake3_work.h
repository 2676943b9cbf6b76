// BLAKE3's tree as work for the pipeline.
#pragma once

#include "kernels/hashes/blake3.h"
#include "src/crypto/hash/tree_hash.h"
#include "src/transfer/work.h"

namespace gpucrypt {

// A whole message on this thread, outside the router and the statistics.
void blake3_on_cpu(const uint8_t* in, size_t size, uint8_t* digest, size_t digest_size);

// Work::known_answer() for any work that launches BLAKE3's kernels.
std::vector<uint8_t> blake3_known_answer(const transfer::Work::Runner& run);

class Blake3Work final : public transfer::Work {
 public:
  // A chaining value for each tile of `in`, in tasks that may run anywhere.
  Blake3Work(const kernels::Blake3Mode& mode, const Input& in, uint64_t first_tile,
             kernels::Blake3Chain* chains);

  // A whole message as one task, which leaves nothing for the host to finish.
  Blake3Work(const kernels::Blake3Mode& mode, const Input& in, const Output& digest);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return kernels::blake3_kernels.tiles; }
  std::vector<uint8_t> known_answer(const Runner& run) const override {
    return blake3_known_answer(run);
  }

 private:
  const kernels::Blake3Mode& mode_;
  Input in_;
  Output out_;
  uint64_t tile_ = 0;
  bool whole_message_;
  bool done_ = false;
};

// Whole messages in GPU memory. One of them leaves much of the GPU idle during its last tiles and
// the top of its tree, so they run on several streams.
class Blake3ListWork final : public transfer::Work {
 public:
  explicit Blake3ListWork(std::span<const WholeMessage> messages);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return kernels::blake3_kernels.tiles; }
  std::vector<uint8_t> known_answer(const Runner& run) const override {
    return blake3_known_answer(run);
  }

 private:
  std::span<const WholeMessage> rest_;
};

}  // namespace gpucrypt
