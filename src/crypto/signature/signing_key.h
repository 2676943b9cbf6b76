// A private key, and all that the layers above know of its algorithm.
#pragma once

#include <memory>
#include <span>

#include "src/algorithms/signature_rows.h"
#include "src/crypto/signature/encoding.h"
#include "src/transfer/work.h"

namespace gpucrypt {

class SigningKey;

// All of it is in host memory.
struct SignRequest {
  const SigningKey* key;

  // The encoded message. For RSA that is the padded digest, which has the signature's size.
  std::span<const uint8_t> input;

  // What hedges an SLH-DSA signature. Empty for a deterministic one, and for RSA.
  std::span<const uint8_t> randomness;

  uint8_t* signature;
};

// Where a signature from a device is checked. A host's check keeps the launch short, and is only
// for an algorithm that has a cheap one; the others use the device's either way.
enum class Checker { device, host };

// It never changes, and any number of threads may use it at once. A shared_ptr owns it.
class SigningKey : public std::enable_shared_from_this<SigningKey> {
 public:
  SigningKey(const SignatureAlgorithm& algorithm, size_t signature_size)
      : algorithm_(algorithm), signature_size_(signature_size) {}
  SigningKey(const SigningKey&) = delete;
  SigningKey& operator=(const SigningKey&) = delete;
  virtual ~SigningKey() = default;

  const SignatureAlgorithm& algorithm() const { return algorithm_; }
  size_t signature_size() const { return signature_size_; }

  // False if only OpenSSL can sign with this key.
  virtual bool suits_gpu() const { return true; }

  // Throws if the options do not suit the algorithm, or the message does not suit them.
  virtual EncodedMessage encode(std::span<const uint8_t> message,
                                const SignOptions& options) const = 0;

  // On this thread alone, by the quickest safe way.
  virtual void sign_on_cpu(const SignRequest& request) const = 0;

  // How many times quicker than OpenSSL's one thread sign_on_threads() is. An algorithm whose
  // signature cannot be shared out keeps these two as they are.
  virtual double speedup_on_threads(unsigned /*threads*/) const { return 0; }
  virtual void sign_on_threads(const SignRequest& request, unsigned /*threads*/) const {
    sign_on_cpu(request);
  }

  // For requests whose keys all have this one's algorithm, and suit the GPU. They must outlive it.
  // Its payload is the bytes of the signatures. No signature is written before it has passed its
  // check: a task whose check fails throws a device::Fault from collect().
  virtual std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest> requests,
                                                    Checker checker) const = 0;

 private:
  const SignatureAlgorithm& algorithm_;
  size_t signature_size_;
};

}  // namespace gpucrypt
