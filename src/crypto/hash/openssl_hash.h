// A message on OpenSSL's own code.
#pragma once

#include <openssl/core_dispatch.h>

#include "src/algorithms/openssl_implementation.h"

namespace gpucrypt {

// Allocates at the first start(), and then serves one message after another.
class OpensslHash {
 public:
  OpensslHash() = default;
  OpensslHash(const OpensslHash& other);
  OpensslHash& operator=(const OpensslHash&) = delete;
  ~OpensslHash() {
    if (context_ != nullptr) calls_->free(context_);
  }

  // Always with the same algorithm.
  void start(const Algorithm& algorithm) {
    if (context_ == nullptr) allocate(algorithm);
    check(calls_->init(context_, nullptr));
  }

  void update(const uint8_t* in, size_t size) { check(calls_->update(context_, in, size)); }

  void finish(uint8_t* digest, size_t size) {
    size_t written = 0;
    check(calls_->finish(context_, digest, &written, size));
  }

  void set_parameters(const OSSL_PARAM* parameters) {
    if (calls_->set != nullptr) check(calls_->set(context_, parameters));
  }

 private:
  struct Calls {
    void* provider_context;
    OSSL_FUNC_digest_newctx_fn* make;
    OSSL_FUNC_digest_dupctx_fn* copy;
    OSSL_FUNC_digest_freectx_fn* free;
    OSSL_FUNC_digest_init_fn* init;
    OSSL_FUNC_digest_update_fn* update;
    OSSL_FUNC_digest_final_fn* finish;
    OSSL_FUNC_digest_set_ctx_params_fn* set;
  };

  static const Calls& calls_of(const Algorithm& algorithm);
  void allocate(const Algorithm& algorithm);

  static void check(int result) {
    if (result <= 0) fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL's hash failed");
  }

  const Calls* calls_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace gpucrypt
