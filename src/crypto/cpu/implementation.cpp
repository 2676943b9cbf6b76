#include "src/crypto/cpu/implementation.h"

#include <openssl/core_dispatch.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/provider.h>

#include <array>
#include <atomic>
#include <memory>

#include "src/base/error.h"

namespace gpucrypt {
namespace {

Implementation resolve(const Algorithm& algorithm, const OSSL_ALGORITHM& entry,
                       void* provider_context) {
  Implementation made{};
  made.algorithm = &algorithm;
  made.names = entry.algorithm_names;
  made.functions = entry.implementation;
  made.provider_context = provider_context;
  const auto bind = [&]<class Function>(Function*& function, int id) {
    function = made.find<Function>(id);
  };
  if (algorithm.is_hash()) {
    bind(made.new_context, OSSL_FUNC_DIGEST_NEWCTX);
    bind(made.duplicate, OSSL_FUNC_DIGEST_DUPCTX);
    bind(made.copy, digest_copy_id);
    bind(made.free_context, OSSL_FUNC_DIGEST_FREECTX);
    bind(made.get_params, OSSL_FUNC_DIGEST_GET_CTX_PARAMS);
    bind(made.set_params, OSSL_FUNC_DIGEST_SET_CTX_PARAMS);
    bind(made.digest_init, OSSL_FUNC_DIGEST_INIT);
    bind(made.digest_update, OSSL_FUNC_DIGEST_UPDATE);
    bind(made.finish, OSSL_FUNC_DIGEST_FINAL);
    bind(made.squeeze, digest_squeeze_id);
    bind(made.serialize, digest_serialize_id);
    bind(made.deserialize, digest_deserialize_id);
  } else {
    bind(made.new_context, OSSL_FUNC_CIPHER_NEWCTX);
    bind(made.duplicate, OSSL_FUNC_CIPHER_DUPCTX);
    bind(made.free_context, OSSL_FUNC_CIPHER_FREECTX);
    bind(made.get_params, OSSL_FUNC_CIPHER_GET_CTX_PARAMS);
    bind(made.set_params, OSSL_FUNC_CIPHER_SET_CTX_PARAMS);
    bind(made.encrypt_init, OSSL_FUNC_CIPHER_ENCRYPT_INIT);
    bind(made.decrypt_init, OSSL_FUNC_CIPHER_DECRYPT_INIT);
    bind(made.update, OSSL_FUNC_CIPHER_UPDATE);
    bind(made.cipher, OSSL_FUNC_CIPHER_CIPHER);
    bind(made.finish, OSSL_FUNC_CIPHER_FINAL);
  }
  return made;
}

// One of OpenSSL's providers, in a library context that nobody else sees.
class PrivateProvider {
 public:
  explicit PrivateProvider(const char* name) : context_(OSSL_LIB_CTX_new()) {
    if (context_ == nullptr) fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL made no library context");
    ERR_set_mark();
    provider_ = OSSL_PROVIDER_load(context_, name);
    // OPENSSL_MODULES often names a folder that holds only this plugin.
    if (provider_ == nullptr) {
      OSSL_PROVIDER_set_default_search_path(context_, OPENSSL_info(OPENSSL_INFO_MODULES_DIR));
      provider_ = OSSL_PROVIDER_load(context_, name);
    }
    ERR_pop_to_mark();
    if (provider_ == nullptr) return;
    for (const int operation : {OSSL_OP_CIPHER, OSSL_OP_DIGEST}) {
      int no_cache = 0;
      const OSSL_ALGORITHM* entry = OSSL_PROVIDER_query_operation(provider_, operation, &no_cache);
      for (; entry != nullptr && entry->algorithm_names != nullptr; ++entry) add(*entry);
    }
  }
  PrivateProvider(const PrivateProvider&) = delete;
  PrivateProvider& operator=(const PrivateProvider&) = delete;
  ~PrivateProvider() {
    if (provider_ != nullptr) OSSL_PROVIDER_unload(provider_);
    OSSL_LIB_CTX_free(context_);
  }

  const OSSL_PROVIDER* get() const { return provider_; }
  OSSL_LIB_CTX* library() const { return context_; }

  const Implementation* find(const Algorithm& algorithm) const {
    const Implementation& found = by_index_[algorithm.index];
    return found.functions == nullptr ? nullptr : &found;
  }

 private:
  void add(const OSSL_ALGORITHM& entry) {
    for (const std::string_view name : split(entry.algorithm_names, ":")) {
      if (const Algorithm* ours = find_algorithm(name)) {
        by_index_[ours->index] = resolve(*ours, entry, OSSL_PROVIDER_get0_provider_ctx(provider_));
        return;
      }
    }
  }

  OSSL_LIB_CTX* context_;
  OSSL_PROVIDER* provider_ = nullptr;
  PerAlgorithm<Implementation> by_index_{};
};

// Without a lock, which a fork could leave held: of threads that race, one wins.
const PrivateProvider& load_once(std::atomic<const PrivateProvider*>& loaded, const char* name) {
  const PrivateProvider* known = loaded.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<PrivateProvider>(name);
  return loaded.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

std::atomic<const PrivateProvider*> default_provider{nullptr};
std::atomic<const PrivateProvider*> legacy_provider{nullptr};

}  // namespace

const Implementation* default_implementation(const Algorithm& algorithm) {
  return load_once(default_provider, "default").find(algorithm);
}

const Implementation* openssl_implementation(const Algorithm& algorithm) {
  const Implementation* found = default_implementation(algorithm);
  if (found != nullptr || algorithm.kind != GPUCRYPT_KIND_CIPHER) return found;
  return load_once(legacy_provider, "legacy").find(algorithm);
}

const Implementation& required_implementation(const Algorithm& algorithm) {
  const Implementation* found = default_implementation(algorithm);
  if (found == nullptr) fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm.name);
  return *found;
}

const OSSL_PROVIDER* private_default_provider() {
  return load_once(default_provider, "default").get();
}

OSSL_LIB_CTX* private_library() { return load_once(default_provider, "default").library(); }

bool is_available(const Algorithm& algorithm) {
  if (algorithm.ecb != nullptr) return is_available(*algorithm.ecb);
  return !algorithm.needs_openssl || default_implementation(algorithm) != nullptr;
}

}  // namespace gpucrypt
