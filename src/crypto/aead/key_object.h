// An AEAD's key that many calls share. It is expanded once, and stays on each device that uses it.
#pragma once

#include "src/crypto/cipher/key.h"
#include "src/transfer/resident/resident_pool.h"

namespace gpucrypt {

// Any thread may use it.
class AeadKey {
 public:
  struct OnDevice {
    std::shared_ptr<transfer::ResidentBlock> block;  // a kernels::ResidentKey
    const uint32_t* tables;
  };

  // Throws if the size is wrong.
  AeadKey(const Algorithm& algorithm, Bytes secret);

  const Algorithm& algorithm() const { return algorithm_; }
  Input secret() const { return {key_.bytes().data(), key_.bytes().size()}; }

  // At the first use on a device, this copies the key there and waits for that.
  const OnDevice& on(const std::shared_ptr<device::Device>& device) const;

 private:
  void expand() const;

  const Algorithm& algorithm_;
  CipherKey key_;
  mutable std::mutex lock_;
  mutable std::unique_ptr<Secret<kernels::ResidentKey>> expanded_;
  mutable std::map<const device::Device*, OnDevice> on_devices_;
};

}  // namespace gpucrypt
