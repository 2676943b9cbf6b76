// Many CBC messages of whole blocks under one key, encrypted side by side.
#pragma once

#include "src/crypto/batch/field.h"
#include "src/crypto/cipher/key.h"

namespace gpucrypt {

// Reads the caller's array in place, and must not outlive the call.
class CbcBatch {
 public:
  // There is at least one item. Throws if one is wrong.
  CbcBatch(const Algorithm& algorithm, std::span<const gpucrypt_cbc_item> items);

  // The key comes late, as it may be read only once the items have shown which stream to wait for.
  void set_key(const CipherKey& key) { key_ = &key; }
  void encrypt(const Order& order);

  // Where the IVs are.
  MemoryKinds copied() const;

  const CipherKey& key() const { return *key_; }
  const MemoryKinds& memory_kinds() const { return memory_kinds_; }
  size_t count() const { return items_.size(); }
  size_t payload() const { return payload_; }
  std::span<const gpucrypt_cbc_item> given() const { return items_; }

  // An item's input and output, which are empty here if it runs alone.
  std::pair<Input, Output> ends(size_t index) const;

  // An IV of 8 bytes is followed by zeros.
  kernels::Unit iv(size_t index) const;

 private:
  enum Kind { inputs, outputs, ivs, kinds };

  void check_sizes(size_t first, size_t end) const;
  void hold_ivs(const Order& order);
  bool runs_alone(const Input& in, const Input& out) const;
  void encrypt_long_items_alone(const Order& order);

  const Algorithm& algorithm_;
  const CipherKey* key_ = nullptr;
  std::span<const gpucrypt_cbc_item> items_;
  std::array<BatchField, kinds> fields_;
  std::vector<uint8_t> held_ivs_;
  MemoryKinds memory_kinds_;
  size_t payload_ = 0;
  size_t longest_ = 0;
  size_t longest_staged_ = SIZE_MAX;
};

}  // namespace gpucrypt
