#pragma once

#include <span>

#include "src/base/secret.h"
#include "src/crypto/cipher/position.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

using Bytes = std::span<const uint8_t>;

// A key as kernels take it, for one direction of a block cipher; or ChaCha20's, given no cipher.
class ExpandedKey {
 public:
  ExpandedKey(const kernels::BlockCipher* cipher, Bytes key, Direction direction);

  // Brings the tables to the slot's device. One block of threads reads secret ones over the bus
  // sooner than they can be copied.
  void load(transfer::Slot& slot, kernels::DeviceKey& key, bool one_block = false) const;
  bool has_secret_tables() const { return !secret_tables_.empty(); }
  void load_on_host(kernels::DeviceKey& key) const;

 private:
  Secret<kernels::KeySchedule> schedule_;
  kernels::ConstantTable constant_tables_;
  SecretVector<uint32_t> secret_tables_;
};

void check_key_size(const Algorithm& algorithm, size_t size);
void check_iv_size(const Algorithm& algorithm, size_t size);
void check_whole_blocks(const Algorithm& algorithm, size_t size);

// A cipher, a direction and a key that has been checked.
class CipherKey {
 public:
  // Throws if the size is wrong, or for XTS encryption with equal halves.
  CipherKey(const Algorithm& algorithm, Direction direction, Bytes key);

  const Algorithm& algorithm() const { return algorithm_; }
  Direction direction() const { return direction_; }
  Bytes bytes() const { return {bytes_.data(), size_}; }

  // Made at first use, which must not race with another. The second is XTS's tweak key.
  const ExpandedKey& expanded() const;
  const ExpandedKey& expanded_second() const;

  // Null where the mode is serial in this direction.
  const kernels::Kernel* kernel() const { return kernel_of(algorithm_, direction_); }

  // The same cipher and direction under a fixed key, for known answers.
  CipherKey sample() const;

 private:
  const Algorithm& algorithm_;
  Direction direction_;
  size_t size_;
  Secret<std::array<uint8_t, 72>> bytes_;
  mutable std::shared_ptr<const ExpandedKey> expanded_;
  mutable std::shared_ptr<const ExpandedKey> expanded_second_;
};

}  // namespace gpucrypt
