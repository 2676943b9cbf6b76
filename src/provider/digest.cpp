// The provider's digests.
#include <openssl/core_names.h>
#include <openssl/proverr.h>

#include "src/core/buffers.h"
#include "src/core/hash/hasher.h"
#include "src/core/hash/scheme.h"
#include "src/provider/context.h"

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

void* copy_context(void* address) {
  const DigestContext& context = context_at(address);
  return context.provider.guarded([&]() -> void* { return new DigestContext(context); });
}

void free_context(void* address) { delete static_cast<DigestContext*>(address); }

// Only BLAKE3 has these, and they mean the same.
constexpr const char* length_names[] = {OSSL_DIGEST_PARAM_XOFLEN, OSSL_DIGEST_PARAM_SIZE};

const OSSL_PARAM* length_params(void* /*address*/, void* /*provider_context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_size_t(length_names[0], nullptr),
                                     OSSL_PARAM_size_t(length_names[1], nullptr), OSSL_PARAM_END};
  return known;
}

int get_length(void* address, OSSL_PARAM params[]) {
  for (const char* name : length_names) {
    OSSL_PARAM* param = OSSL_PARAM_locate(params, name);
    if (param != nullptr && OSSL_PARAM_set_size_t(param, context_at(address).digest_size) != 1) {
      return 0;
    }
  }
  return 1;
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
        refuse(PROV_R_FAILED_TO_GET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, name, " must be a size");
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
    if (room < context.digest_size) {
      refuse(PROV_R_OUTPUT_BUFFER_TOO_SMALL, GPUCRYPT_ERROR_ARGUMENT, "the digest needs ",
             context.digest_size, " bytes, but has ", room);
    }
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
  const std::pair<const char*, size_t> constants[] = {
      {OSSL_DIGEST_PARAM_BLOCK_SIZE, algorithm.block_size},
      {OSSL_DIGEST_PARAM_SIZE, algorithm.digest_size},
      {OSSL_DIGEST_PARAM_XOF, Extendable ? 1 : 0},
      {OSSL_DIGEST_PARAM_ALGID_ABSENT, 1}};
  for (const auto& [name, value] : constants) {
    OSSL_PARAM* param = OSSL_PARAM_locate(params, name);
    if (param != nullptr && OSSL_PARAM_set_size_t(param, value) != 1) return 0;
  }
  return 1;
}

const OSSL_PARAM* master_secret_params(void* /*address*/, void* /*provider_context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_octet_string(OSSL_DIGEST_PARAM_SSL3_MS, nullptr, 0),
                                     OSSL_PARAM_END};
  return known;
}

Functions functions_with(const Algorithm& algorithm, const OSSL_DISPATCH& constants) {
  Functions functions = {bound_entry<new_context>(OSSL_FUNC_DIGEST_NEWCTX, algorithm),
                         entry(OSSL_FUNC_DIGEST_DUPCTX, copy_context),
                         entry(OSSL_FUNC_DIGEST_FREECTX, free_context),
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
