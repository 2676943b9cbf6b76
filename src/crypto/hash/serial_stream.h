// One SHA or SM3 message on a GPU thread. That is slow, so only ROUTE=gpu begins one; its state is
// kept on the host, where the kernel's own code can carry it on.
#pragma once

#include "src/algorithms/algorithm.h"
#include "src/crypto/hash/openssl_hash.h"
#include "src/crypto/hash/pending_input.h"
#include "src/crypto/hash/stream.h"

namespace gpucrypt {

class SerialStream final : public HashStream {
 public:
  explicit SerialStream(const Algorithm& algorithm)
      : algorithm_(algorithm), state_(algorithm.hash->function.initial) {}

  std::unique_ptr<HashStream> clone() const override {
    return std::make_unique<SerialStream>(*this);
  }
  void update(Input in, const Order& order) override;
  void finish(uint8_t* digest, size_t size) override;
  void squeeze(uint8_t* out, size_t size) override;

  // The same message on OpenSSL's code. Needs an OpenSSL that can serialize the hash.
  OpenSslHash to_openssl() const;

 private:
  void absorb(const Input& in, const Order& order, bool last);

  const Algorithm& algorithm_;
  Secret<kernels::HashState> state_;
  uint64_t absorbed_ = 0;
  PendingInput pending_;

  // The sponge whose first block is being squeezed out. The members above stay as they were.
  Secret<kernels::HashState> sponge_;
  uint64_t squeezed_ = 0;
};

}  // namespace gpucrypt
