// One long message with its tag, all on the device, so that the host need not wait for it.
#pragma once

#include "src/crypto/aead/item.h"
#include "src/crypto/aead/message_key.h"

namespace gpucrypt {

// It is one task, whatever the budget.
class WholeWork final : public transfer::Work {
 public:
  // Whether this can do the item, and sooner than a batch of one.
  static bool suits(const Item& item);

  // `verdict` is empty when sealing.
  WholeWork(const Algorithm& algorithm, Direction direction, const Item& item,
            const Output& verdict, const MemoryKinds& data);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return *key_.algorithm().aead_kernels->end; }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  class WholeTask;

  MessageKey key_;
  Direction direction_;
  Item item_;
  Output verdict_;
  size_t staging_offset_ = 0;  // see known_answer.h
  bool dealt_ = false;
};

}  // namespace gpucrypt
