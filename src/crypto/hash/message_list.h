// The messages of a batch, checked and located.
#pragma once

#include <gpucrypt.h>

#include <optional>

#include "kernels/hashes/hash.h"
#include "src/crypto/batch/field.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

// A GPU hashes a short row in a few nanoseconds, so rows that lie back to back are located as one
// buffer. The caller's arrays must outlive this.
class MessageList {
 public:
  explicit MessageList(const Input& only_row);

  // Both throw if a row is null, out of order or past the end of its GPU allocation.
  MessageList(const gpucrypt_message* messages, size_t count);
  MessageList(const void* base, const uint64_t* offsets, size_t count);

  size_t count() const { return count_; }
  size_t total() const { return total_; }
  size_t longest() const { return longest_; }
  const MemoryKinds& memory_kinds() const { return memory_kinds_; }

  Input operator[](size_t i) const {
    if (listed_) return (*listed_)[i];
    if (offsets_ != nullptr)
      return address_range_.slice(offsets_[i] - offsets_[0], offsets_[i + 1] - offsets_[i]);
    return address_range_.slice(i * longest_, longest_);
  }

  // Throws if the output overlaps the caller's array, or a message that it is not simply to
  // replace.
  void check_output(const Output& out) const;

  // The most that a row takes from a slot beside its bytes: to be listed, and to be staged.
  size_t listing_size() const;
  size_t staging_slack(size_t row_size) const;

  // Brings some rows within a kernel's reach.
  kernels::Rows for_kernel(transfer::Slot& slot, size_t first, size_t count, bool staged) const;

 private:
  bool is_one_buffer() const { return !listed_; }
  void set_address_range(const Input& range);

  size_t count_;
  size_t total_ = 0;
  size_t longest_ = 0;
  MemoryKinds memory_kinds_;

  Input array_;

  // One of these two may list the rows. Without either, equal rows fill the address range.
  std::optional<BatchField> listed_;
  const uint64_t* offsets_ = nullptr;
  Input address_range_;
};

}  // namespace gpucrypt
