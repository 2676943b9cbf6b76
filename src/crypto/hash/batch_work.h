// MessageList as work for the pipeline: a GPU thread, or a turn of a CPU's loop, for each.
#pragma once

#include "src/crypto/batch/packer.h"
#include "src/crypto/hash/hash_spec.h"
#include "src/crypto/hash/message_list.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt {

// Its arguments must outlive it.
class MessageListWork final : public transfer::Work {
 public:
  MessageListWork(const HashSpec& spec, const MessageList& rows, const Output& out);

  Route route(const Order& order) const;

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return *spec_.algorithm().hash->function.rows; }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  class Task;

  const HashSpec& spec_;
  const MessageList& rows_;
  Output out_;
  BatchPacker packer_;
};

}  // namespace gpucrypt
