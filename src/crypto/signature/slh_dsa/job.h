// The host's part of an SLH-DSA signature, before and after the passes of kernels/signatures.
#pragma once

#include <optional>
#include <span>

#include "src/crypto/hash/hash_spec.h"
#include "src/crypto/signature/slh_dsa/parameters.h"

namespace gpucrypt::slh_dsa {

// A faulty signature can verify and yet give the key away, so each is computed this often.
inline constexpr unsigned guarded_passes = 2;

// From this size, the extra pass's digest of a message is worth a thread.
inline constexpr size_t long_message = 256 * 1024;

class PrivateKey {
 public:
  // SK.seed, SK.prf, PK.seed and PK.root. The last may be missing, for a key that is being made.
  PrivateKey(const Parameters& parameters, std::span<const uint8_t> bytes);

  std::span<const uint8_t> secret_seed() const { return part(0); }
  std::span<const uint8_t> public_seed() const { return part(2); }
  std::span<const uint8_t> public_root() const { return part(3); }

  const Algorithm& leaf_hash() const { return leaf_hash_; }
  const Algorithm& node_hash() const { return node_hash_; }

  // PRF_msg. It writes a node.
  void make_randomizer(std::span<const uint8_t> randomness, std::span<const uint8_t> message,
                       uint8_t* out) const;

 private:
  std::span<const uint8_t> part(size_t index) const {
    return {bytes_.data() + index * node_size_, node_size_};
  }

  size_t node_size_;
  const Algorithm& leaf_hash_;
  const Algorithm& node_hash_;
  Secret<std::array<uint8_t, 4 * max_node_size>> bytes_;
  std::optional<HashSpec> hmac_;  // for SHA-2
};

// One signature; or, where the shape does not sign, the key's root.
class Job {
 public:
  // It keeps only references. Throws if `randomness` is neither empty nor a node.
  Job(const Parameters& parameters, const PrivateKey& key, std::span<const uint8_t> message,
      std::span<const uint8_t> randomness, uint8_t* result);

  const Parameters& parameters() const { return *parameters_; }

  // Fills in all but the passes' pointers. They have only the key and the randomizer in common.
  void prepare(std::span<kernels::slh_dsa::Pass> passes);

  // Writes the result and returns true only if the outputs of two passes are the same.
  [[nodiscard]] bool release(const uint32_t* first, const uint32_t* second) const;

 private:
  void choose_leaves(kernels::slh_dsa::Pass& pass) const;
  void digest_message(std::span<uint8_t> digest) const;

  const Parameters* parameters_;
  const PrivateKey* key_;
  std::span<const uint8_t> message_;
  std::span<const uint8_t> randomness_;
  uint8_t* result_;
  std::array<uint8_t, max_node_size> randomizer_{};
};

}  // namespace gpucrypt::slh_dsa
