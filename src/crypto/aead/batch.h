// Whole messages, one or many, as the C API gives them.
#pragma once

#include "src/crypto/aead/item.h"
#include "src/crypto/batch/field.h"

namespace gpucrypt {

// AAD up to this size has no say in how a batch travels.
inline constexpr size_t small_aad = 4 * kib;

// It must not outlive the call.
class Batch {
 public:
  // There is at least one item. Throws if one is wrong.
  Batch(const Algorithm& algorithm, Direction direction, std::span<const gpucrypt_aead_item> items);

  // All the buffers that are not copied at once.
  const MemoryKinds& buffers() const { return buffers_; }

  // Where the keys and nonces are.
  MemoryKinds copied() const;

  // The data, and any large AAD: what decides how the batch travels.
  const MemoryKinds& bulk() const { return bulk_; }

  // Items with more host memory than a slot should hold. They are run alone, in chunks.
  std::span<const uint32_t> oversized() const { return oversized_; }

  // Throws if they overlap another buffer.
  void check_verdicts(const Output& verdicts) const;

  const Algorithm& algorithm() const { return algorithm_; }
  Direction direction() const { return direction_; }
  size_t count() const { return items_.size(); }
  std::span<const gpucrypt_aead_item> given() const { return items_; }
  size_t payload() const { return fields_[inputs].total(); }
  size_t longest() const { return fields_[inputs].longest(); }

  // Whether the items differ only in their addresses and in the size of their data.
  bool is_uniform() const { return is_uniform_; }

  Item operator[](size_t index) const {
    return {fields_[keys][index],   fields_[nonces][index],  fields_[aads][index],
            fields_[inputs][index], fields_[outputs][index], fields_[tags][index]};
  }

 private:
  enum Kind { inputs, outputs, keys, nonces, aads, tags, kinds };

  void check_sizes(size_t first, size_t end);
  void find_large_buffers();

  const Algorithm& algorithm_;
  Direction direction_;
  std::span<const gpucrypt_aead_item> items_;
  std::array<BatchField, kinds> fields_;
  bool is_uniform_ = true;
  MemoryKinds buffers_;
  MemoryKinds bulk_;
  size_t longest_aad_ = 0;
  std::vector<uint32_t> oversized_;
};

}  // namespace gpucrypt
