#include "src/crypto/hash/openssl_hash.h"

#include <array>
#include <atomic>
#include <memory>

namespace gpucrypt {

OpensslHash::OpensslHash(const OpensslHash& other) : calls_(other.calls_) {
  if (other.context_ == nullptr) return;
  context_ = calls_->copy(other.context_);
  if (context_ == nullptr) throw std::bad_alloc();
}

void OpensslHash::allocate(const Algorithm& algorithm) {
  calls_ = &calls_of(algorithm);
  context_ = calls_->make(calls_->provider_context);
  if (context_ == nullptr) throw std::bad_alloc();
}

// Kept, because searching the dispatch table would cost as much as hashing a block.
const OpensslHash::Calls& OpensslHash::calls_of(const Algorithm& algorithm) {
  static constinit std::array<std::atomic<const Calls*>, max_algorithms> table{};
  const Calls* known = table[algorithm.index].load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  const Implementation* own = default_implementation(algorithm);
  if (own == nullptr) fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm.name);
  auto fresh = std::make_unique<Calls>(
      Calls{own->provider_context, own->find<OSSL_FUNC_digest_newctx_fn>(OSSL_FUNC_DIGEST_NEWCTX),
            own->find<OSSL_FUNC_digest_dupctx_fn>(OSSL_FUNC_DIGEST_DUPCTX),
            own->find<OSSL_FUNC_digest_freectx_fn>(OSSL_FUNC_DIGEST_FREECTX),
            own->find<OSSL_FUNC_digest_init_fn>(OSSL_FUNC_DIGEST_INIT),
            own->find<OSSL_FUNC_digest_update_fn>(OSSL_FUNC_DIGEST_UPDATE),
            own->find<OSSL_FUNC_digest_final_fn>(OSSL_FUNC_DIGEST_FINAL),
            own->find<OSSL_FUNC_digest_set_ctx_params_fn>(OSSL_FUNC_DIGEST_SET_CTX_PARAMS)});
  const bool first = table[algorithm.index].compare_exchange_strong(known, fresh.get());
  return first ? *fresh.release() : *known;
}

}  // namespace gpucrypt
