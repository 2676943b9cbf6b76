// ECB, CTR, ChaCha20, and CBC and CFB decryption, cut into tasks.
#pragma once

#include "src/crypto/cipher/key.h"
#include "src/transfer/work.h"

namespace gpucrypt {

class CipherWork final : public transfer::Work {
 public:
  // Whole blocks, except in counter modes, where a null `in` gives the keystream.
  CipherWork(const CipherKey& key, const Position& start, const Input& in, const Output& out);

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override;
  const kernels::Kernel& kernel() const override { return *key_.kernel(); }
  std::vector<uint8_t> known_answer(const Runner& run) const override;

 private:
  const CipherKey& key_;
  Secret<Position> position_;
  Input in_;
  Output out_;
  size_t done_ = 0;
  bool is_sample_ = false;
};

// What CBC and CFB decryption need to know of their input.
struct ChainedInput {
  bool in_place = false;
  bool over_the_bus = false;
};

void launch_cipher(transfer::Slot& slot, const CipherKey& key, const Position& position,
                   const kernels::Span& span, const ChainedInput& input = {});

}  // namespace gpucrypt
