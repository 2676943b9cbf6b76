// Messages on one of the default provider's hashes.
#pragma once

#include <optional>

#include "src/algorithms/algorithm.h"
#include "src/crypto/cpu/context.h"

namespace gpucrypt {

// Allocates at the first start(), and then serves one message after another. Failures throw.
class OpenSslHash {
 public:
  // Always with the same algorithm.
  void start(const Algorithm& algorithm) {
    if (!context_) context_.emplace(required_implementation(algorithm));
    context_->check(context_->digest_init());
  }

  void update(const uint8_t* in, size_t size) {
    context_->check(context_->digest_update(in, size) > 0);
  }

  void finish(uint8_t* digest, size_t size) {
    if (context_->algorithm().hash->is_extendable) set_output_size(size);
    size_t written = 0;
    context_->check(context_->finish(digest, size, &written));
  }

  // The next bytes of an extendable output.
  void squeeze(uint8_t* out, size_t size) { context_->check(context_->squeeze(out, size)); }

  // After start().
  OpenSslContext& context() { return *context_; }

 private:
  void set_output_size(size_t size);

  std::optional<OpenSslContext> context_;
};

}  // namespace gpucrypt
