// The messages of a batch, checked and located.
#pragma once

#include <gpucrypt.h>

#include <vector>

#include "kernels/hashes/hash.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

// A GPU hashes a short row in a few nanoseconds, so the usual batches, whose rows share one
// allocation, are never located or copied row by row. The caller's arrays must outlive this.
class MessageList {
 public:
  explicit MessageList(const Input& only_row);
  explicit MessageList(std::vector<Input> located);

  // Both throw if a row is null, out of order or past the end of its GPU allocation.
  MessageList(const gpucrypt_message* messages, size_t count);
  MessageList(const void* base, const uint64_t* offsets, size_t count);

  size_t count() const { return count_; }
  size_t total() const { return total_; }
  size_t longest() const { return longest_; }
  const MemoryKinds& memory_kinds() const { return memory_kinds_; }

  Input operator[](size_t i) const {
    if (!located_.empty()) return located_[i];
    if (offsets_ != nullptr)
      return address_range_.slice(offsets_[i] - offsets_[0], offsets_[i + 1] - offsets_[i]);
    if (messages_ == nullptr) return address_range_.slice(i * longest_, longest_);
    return {static_cast<const uint8_t*>(messages_[i].in), messages_[i].size, address_range_.place,
            address_range_.device};
  }

  bool overlaps(const Input& other) const;

  // The most that a row takes from a slot beside its bytes: to be listed, and to be staged.
  size_t listing_size() const;
  size_t staging_slack(size_t row_size) const;

  // Brings some rows within a kernel's reach.
  kernels::Rows for_kernel(transfer::Slot& slot, size_t first, size_t count, bool staged) const;

 private:
  bool is_one_buffer() const { return located_.empty() && messages_ == nullptr; }
  void set_address_range(const Input& hull);
  void adopt(std::vector<Input> located);

  size_t count_;
  size_t total_ = 0;
  size_t longest_ = 0;
  MemoryKinds memory_kinds_;

  // The first of these that is set lists the rows. Without any, equal rows fill the hull.
  std::vector<Input> located_;
  const uint64_t* offsets_ = nullptr;
  const gpucrypt_message* messages_ = nullptr;
  Input address_range_;
};

}  // namespace gpucrypt
