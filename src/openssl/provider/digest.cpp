// The provider's digests.
#include <openssl/core_names.h>
#include <openssl/proverr.h>

#include "src/algorithms/hash_scheme.h"
#include "src/crypto/hash/hasher.h"
#include "src/openssl/provider/context.h"
#include "src/runtime/memory/caller.h"

namespace gpucrypt::provider {
namespace {

struct DigestContext {
  const Context& provider;
  Hasher hasher;
  size_t digest_size;
};

DigestContext& context_at(void* address) { return *static_cast<DigestContext*>(address); }

void* new_context(const Algorithm& algorithm, void* provider_context) {
  const auto& provider = *static_cast<const Context*>(provider_context);
  return provider.guarded([&]() -> void* {
    return new DigestContext{provider, Hasher(algorithm), algorithm.digest_size};
  });
}

// Only BLAKE3 has these, and they mean the same.
constexpr const char* length_names[] = {OSSL_DIGEST_PARAM_XOFLEN, OSSL_DIGEST_PARAM_SIZE};

const OSSL_PARAM* length_params(void* /*address*/, void* /*provider_context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_size_t(length_names[0], nullptr),
                                     OSSL_PARAM_size_t(length_names[1], nullptr), OSSL_PARAM_END};
  return known;
}

int get_length(void* address, OSSL_PARAM params[]) {
  const size_t size = context_at(address).digest_size;
  return give_numbers(params, {{length_names[0], size}, {length_names[1], size}});
}

int set_context_params(void* address, const OSSL_PARAM params[]) {
  DigestContext& context = context_at(address);
  return context.provider.guarded([&] {
    if (!context.hasher.algorithm().hash->is_tree) {
      if (OSSL_PARAM_locate_const(params, OSSL_DIGEST_PARAM_SSL3_MS) != nullptr) {
        context.hasher.set_openssl_parameters(params);
      }
      return 1;
    }
    for (const char* name : length_names) {
      const OSSL_PARAM* param = OSSL_PARAM_locate_const(params, name);
      if (param != nullptr && OSSL_PARAM_get_size_t(param, &context.digest_size) != 1) {
        refuse(PROV_R_FAILED_TO_GET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{} must be a size", name);
      }
    }
    return 1;
  });
}

int init(void* address, const OSSL_PARAM params[]) {
  DigestContext& context = context_at(address);
  context.hasher.restart();
  context.digest_size = context.hasher.algorithm().digest_size;
  return params == nullptr ? 1 : set_context_params(address, params);
}

int update(void* address, const uint8_t* in, size_t size) {
  DigestContext& context = context_at(address);
  return context.provider.guarded([&] {
    context.hasher.update(evp_buffer(in, size));
    return 1;
  });
}

int finish(void* address, uint8_t* out, size_t* written, size_t room) {
  DigestContext& context = context_at(address);
  return context.provider.guarded([&] {
    check_room(room, context.digest_size);
    context.hasher.finish(evp_buffer(out, context.digest_size));
    *written = context.digest_size;
    return 1;
  });
}

const OSSL_PARAM* gettable_constants(void* /*provider_context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_size_t(OSSL_DIGEST_PARAM_BLOCK_SIZE, nullptr),
                                     OSSL_PARAM_size_t(OSSL_DIGEST_PARAM_SIZE, nullptr),
                                     OSSL_PARAM_int(OSSL_DIGEST_PARAM_XOF, nullptr),
                                     OSSL_PARAM_int(OSSL_DIGEST_PARAM_ALGID_ABSENT, nullptr),
                                     OSSL_PARAM_END};
  return known;
}

template <bool Extendable>
int get_constants(const Algorithm& algorithm, OSSL_PARAM params[]) {
  if (algorithm.needs_openssl) {
    return default_implementation(algorithm)->find<OSSL_FUNC_digest_get_params_fn>(
        OSSL_FUNC_DIGEST_GET_PARAMS)(params);
  }
  return give_numbers(params, {{OSSL_DIGEST_PARAM_BLOCK_SIZE, algorithm.block_size},
                               {OSSL_DIGEST_PARAM_SIZE, algorithm.digest_size},
                               {OSSL_DIGEST_PARAM_XOF, Extendable ? 1 : 0},
                               {OSSL_DIGEST_PARAM_ALGID_ABSENT, 1}});
}

const OSSL_PARAM* master_secret_params(void* /*address*/, void* /*provider_context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_octet_string(OSSL_DIGEST_PARAM_SSL3_MS, nullptr, 0),
                                     OSSL_PARAM_END};
  return known;
}

Functions functions_with(const Algorithm& algorithm, const OSSL_DISPATCH& constants) {
  Functions functions = {bound_entry<new_context>(OSSL_FUNC_DIGEST_NEWCTX, algorithm),
                         entry(OSSL_FUNC_DIGEST_DUPCTX, copy_context<DigestContext>),
                         entry(OSSL_FUNC_DIGEST_FREECTX, free_context<DigestContext>),
                         entry(OSSL_FUNC_DIGEST_INIT, init),
                         entry(OSSL_FUNC_DIGEST_UPDATE, update),
                         entry(OSSL_FUNC_DIGEST_FINAL, finish),
                         entry(OSSL_FUNC_DIGEST_GETTABLE_PARAMS, gettable_constants),
                         constants};
  if (algorithm.hash->is_tree) {
    functions.insert(functions.end(), {entry(OSSL_FUNC_DIGEST_SET_CTX_PARAMS, set_context_params),
                                       entry(OSSL_FUNC_DIGEST_SETTABLE_CTX_PARAMS, length_params),
                                       entry(OSSL_FUNC_DIGEST_GET_CTX_PARAMS, get_length),
                                       entry(OSSL_FUNC_DIGEST_GETTABLE_CTX_PARAMS, length_params)});
  } else if (algorithm.name == "sha1") {
    functions.insert(functions.end(),
                     {entry(OSSL_FUNC_DIGEST_SET_CTX_PARAMS, set_context_params),
                      entry(OSSL_FUNC_DIGEST_SETTABLE_CTX_PARAMS, master_secret_params)});
  }
  return functions;
}

}  // namespace

Functions digest_functions(const Algorithm& algorithm) {
  return functions_with(algorithm,
                        bound_entry<get_constants<false>>(OSSL_FUNC_DIGEST_GET_PARAMS, algorithm));
}

Functions extendable_digest_functions(const Algorithm& algorithm) {
  return functions_with(algorithm,
                        bound_entry<get_constants<true>>(OSSL_FUNC_DIGEST_GET_PARAMS, algorithm));
}

}  // namespace gpucrypt::provider
