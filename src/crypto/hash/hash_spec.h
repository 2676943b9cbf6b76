// What is done to each row of a batch, on the device and on the CPU.
#pragma once

#include <array>

#include "src/algorithms/algorithm.h"
#include "src/base/secret.h"
#include "src/crypto/hash/openssl_hash.h"
#include "src/device/buffer.h"

namespace gpucrypt {

class HashSpec {
 public:
  static HashSpec digest(const Algorithm& algorithm);

  // The key is in host memory.
  static HashSpec hmac(const Algorithm& algorithm, const Input& key);

  // The next row of a serial message: whole blocks that give the next state, or its last bytes.
  static HashSpec continuing(const Algorithm& algorithm, const kernels::HashState& state,
                             uint64_t absorbed, bool last);

  const Algorithm& algorithm() const { return *algorithm_; }
  const kernels::RowSpec& for_kernel() const { return kernel_; }
  size_t output_size() const { return kernel_.output_size; }
  bool is_hmac() const { return kernel_.ending == kernels::Ending::hmac; }

  // An HMAC is outer_hash() of the digest of inner_key() and the row.
  Input inner_key() const { return {inner_key_.data(), algorithm_->block_size}; }
  void outer_hash(uint8_t* digest, OpenSslHash& scratch) const;

  // On this thread, outside the router and the statistics. `scratch` may serve row after row.
  void run_on_cpu(const Input& row, uint8_t* out, OpenSslHash& scratch) const;

 private:
  using KeyBlock = Secret<std::array<uint8_t, kernels::max_hash_block_size>>;

  explicit HashSpec(const Algorithm& algorithm) : algorithm_(&algorithm) {}

  void hash_on_cpu(const Input& prefix, const Input& row, uint8_t* digest,
                   OpenSslHash& scratch) const;

  const Algorithm* algorithm_;
  Secret<kernels::RowSpec> kernel_;
  KeyBlock inner_key_;
  KeyBlock outer_key_;
  bool continuing_ = false;
};

}  // namespace gpucrypt
