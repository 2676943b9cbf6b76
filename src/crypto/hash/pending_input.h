// Input that waits on the host for more.
#pragma once

#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {

// Allocates only as it fills, and wipes what it has held.
class PendingInput {
 public:
  PendingInput() = default;
  PendingInput(const PendingInput& other) { append(other.bytes(), {}, other.size_); }
  PendingInput& operator=(const PendingInput&) = delete;
  ~PendingInput() { wipe(data_.get(), used_); }

  size_t size() const { return size_; }
  Input bytes() const { return {data_.get(), size_}; }
  void clear() { size_ = 0; }

  // From any place. `most` is the most that the caller means to gather.
  void append(const Input& in, const Order& order, size_t most) {
    if (in.size == 0) return;
    const size_t size = size_ + in.size;
    if (size > capacity_) grow(std::max(size, std::min(4 * capacity_, most)));
    used_ = std::max(used_, size);
    copy_bytes(in, {data_.get() + size_, in.size}, order);
    size_ = size;
  }

 private:
  void grow(size_t capacity) {
    auto larger = std::make_unique_for_overwrite<uint8_t[]>(capacity);
    if (size_ != 0) std::memcpy(larger.get(), data_.get(), size_);
    wipe(data_.get(), used_);
    data_ = std::move(larger);
    capacity_ = capacity;
    used_ = size_;
  }

  std::unique_ptr<uint8_t[]> data_;
  size_t size_ = 0;
  size_t used_ = 0;
  size_t capacity_ = 0;
};

}  // namespace gpucrypt
