// A part of one message, as chunks whose totals are added up in any order.
#pragma once

#include <mutex>

#include "src/crypto/aead/message_key.h"

namespace gpucrypt {

class PartWork final : public transfer::Work {
 public:
  PartWork(const MessageKey& key, Direction direction, uint64_t position, const Input& in,
           const Output& out);

  // Of the ciphertext, once the work has run.
  const kernels::Element& total() const { return total_; }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override;
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  class Chunk;

  // Takes the total of a chunk that ends at `end` in the message.
  void add(const kernels::Element& total, uint64_t end);

  const MessageKey& key_;
  Direction direction_;
  uint64_t position_;
  Input in_;
  Output out_;
  size_t staging_offset_ = 0;  // see known_answer.h
  size_t dealt_ = 0;
  std::mutex lock_;
  Secret<kernels::Element> total_;
};

}  // namespace gpucrypt
