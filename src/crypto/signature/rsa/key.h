// An RSA private key.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "src/crypto/signature/rsa/numbers.h"
#include "src/crypto/signature/signing_key.h"

namespace gpucrypt::rsa {

class Key final : public SigningKey {
 public:
  explicit Key(EVP_PKEY* key) : Key(key, Numbers(key)) {}

  bool suits_gpu() const override { return kernels_ != nullptr && !is_unsound_; }
  EncodedMessage encode(std::span<const uint8_t> message,
                        const SignOptions& options) const override;
  void sign_on_cpu(const SignRequest& request) const override;

  // Defined in work.cpp.
  std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest> requests,
                                            Checker checker) const override;

  // ---- For a key that suits the GPU. ----

  const kernels::rsa::KeySize& kernels() const { return *kernels_; }
  const kernels::rsa::KeyRecord& record(unsigned radix_bits) const;

  // Whether the public key turns `signature` back into `input`.
  bool verifies(std::span<const uint8_t> input, const uint8_t* signature) const;

  // After a failed check: whether the key or the input is at fault, and not the device. This takes
  // tens of milliseconds. A key whose numbers do not agree suits the GPU no longer.
  bool explains_failure(std::span<const uint8_t> input) const;

 private:
  // What an RSA-PSS key may demand of its signatures.
  struct PssLimits {
    Owned<EVP_MD> hash{nullptr, nullptr};
    Owned<EVP_MD> mask_hash{nullptr, nullptr};
    int least_salt = 0;
  };

  Key(EVP_PKEY* key, Numbers numbers);
  static std::optional<PssLimits> limits_of(const EVP_PKEY* key);
  void check_limits(const SignOptions& options, size_t salt_size) const;

  const Numbers numbers_;
  const kernels::rsa::KeySize* const kernels_;
  const std::optional<PssLimits> pss_limits_;
  const Owned<EVP_PKEY> plain_key_;

  // Made at first use, since a key that never reaches the GPU needs neither.
  mutable std::mutex lock_;
  mutable std::map<unsigned, Secret<kernels::rsa::KeyRecord>> records_;
  mutable Owned<BN_MONT_CTX> montgomery_{nullptr, BN_MONT_CTX_free};

  mutable std::atomic<bool> is_unsound_{false};
};

}  // namespace gpucrypt::rsa
