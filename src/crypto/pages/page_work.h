// Pages for the pipeline: each task is a run of them.
#pragma once

#include "src/crypto/pages/operation.h"
#include "src/transfer/work.h"

namespace gpucrypt {

class PageWork final : public transfer::Work {
 public:
  PageWork(const PageOperation& operation, const PageSet& pages, const Order& order = {});

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return operation_.kernel(); }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

  PageErrors errors() const { return {wrong_tags_, bad_index_}; }

 private:
  class Task;

  const PageOperation& operation_;
  const PageSet& pages_;
  Order order_;
  size_t staging_offset_ = 0;  // only a known answer has one
  size_t done_ = 0;
  std::atomic<size_t> wrong_tags_{0};
  std::atomic<bool> bad_index_{false};
};

}  // namespace gpucrypt
