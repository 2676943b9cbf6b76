// Rows as work for the pipeline: a GPU thread, or a turn of a CPU's loop, for each.
#pragma once

#include "src/core/hash/recipe.h"
#include "src/core/hash/rows.h"
#include "src/core/router.h"

namespace gpucrypt {

// Its arguments must outlive it.
class RowsWork final : public transfer::Work {
 public:
  RowsWork(const Recipe& recipe, const Rows& rows, const Output& out);

  Route route(const Order& order) const;

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override {
    return *recipe_.algorithm().hash->function.rows;
  }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  class Task;

  const Recipe& recipe_;
  const Rows& rows_;
  Output out_;
  size_t done_ = 0;
};

}  // namespace gpucrypt
