// All that follows from one key and nonce, and the work on any part of their message.
#pragma once

#include "src/base/secret.h"
#include "src/crypto/cipher/key.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt {

// A part's *total* is its sum times the field's key once more: what it adds to the tag if only the
// lengths follow. Several threads may use the const members at once.
class MessageKey {
 public:
  using Element = kernels::Element;

  // The sizes have been checked.
  MessageKey(const Algorithm& algorithm, Bytes key, Bytes nonce);

  const Algorithm& algorithm() const { return *algorithm_; }
  const MacField& field() const { return algorithm_->aead->field; }
  const Element& field_key() const { return secrets_.field_key; }
  const kernels::Unit& mask() const { return secrets_.mask; }

  // A total, as it counts once `units` more have followed.
  Element shifted(const Element& total, uint64_t units) const;

  // ---- On the CPU. Each returns a total: of the text, or of the ciphertext. ----

  Element total_of(uint64_t position, Bytes text) const;
  Element crypt(Direction direction, uint64_t position, Bytes in, uint8_t* out) const;

  // ---- On a device, after prepare_for_devices(). ----

  void prepare_for_devices();

  // A launch has a block for each share.
  struct Shares {
    const kernels::Kernel* kernel;
    uint32_t count;
    uint32_t length;
    uint32_t last_length;
    uint32_t team;
  };

  // How far into a block of the cipher a position is.
  unsigned skip_at(uint64_t position) const { return position % block_size(); }

  // `over_bus` says that the device will mostly be waiting for the data.
  Shares plan_shares(const transfer::Slot& slot, const kernels::Span& span, bool over_bus) const;
  Shares one_share(const transfer::Slot& slot, const kernels::Span& span) const;

  // Runs the bulk kernel on a span with skip_at(position).
  void launch(transfer::Slot& slot, Direction direction, uint64_t position,
              const kernels::Span& span, const Shares& shares, Element* sums) const;

  Element total_of(const Shares& shares, const Element* sums) const;

 private:
  unsigned block_size() const { return 1U << cipher_key_.algorithm().mode.counter_shift; }
  const kernels::Kernel& kernel_for(const kernels::Span& span) const;
  kernels::Unit counter_at(uint64_t position) const;
  void apply_keystream(const kernels::Unit& counter, unsigned skip, Bytes in, uint8_t* out) const;
  Element total_by_gmac(unsigned skip, Bytes text) const;

  const Algorithm* algorithm_;
  CipherKey cipher_key_;
  Secret<AeadSecrets> secrets_;
  std::shared_ptr<const Secret<kernels::KeyPowers>> powers_;
};

}  // namespace gpucrypt
