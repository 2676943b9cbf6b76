#pragma once

#include "src/age/payload/chunk.h"
#include "src/transfer/resources.h"

namespace gpucrypt::age {

// Plaintext that cannot be sealed until it is known whether the file ends with it: at most a chunk.
// Once any of it has come from GPU memory, all of it is kept there.
class PendingChunk {
 public:
  PendingChunk() = default;
  PendingChunk(const PendingChunk&) = delete;
  PendingChunk& operator=(const PendingChunk&) = delete;
  ~PendingChunk();

  Input bytes() const { return room_.slice(0, size_); }

  void append(const Input& piece, const Order& order);
  void clear();

 private:
  void move_to_gpu(int device, const Order& order);

  SecretBytes on_host_;
  std::shared_ptr<transfer::Resources> resources_;
  // A slot and not an allocation, since freeing GPU memory waits for every stream.
  transfer::SlotHandle slot_;
  Output on_gpu_;
  Output room_;
  size_t size_ = 0;
};

}  // namespace gpucrypt::age
