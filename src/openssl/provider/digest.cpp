// The provider's digests.
#include <openssl/core_names.h>
#include <openssl/proverr.h>

#include "src/openssl/digests.h"
#include "src/openssl/provider/context.h"

namespace gpucrypt::provider {
namespace {

// Since OpenSSL 3.4, SHAKE has no length until it is given one, and reports this.
constexpr size_t no_length = SIZE_MAX;

struct DigestContext {
  const Context& provider;
  Hasher hasher;
  size_t digest_size;
};

DigestContext& context_at(void* address) { return *static_cast<DigestContext*>(address); }

// Runs `body` on the context at an address.
template <class Body>
int with_context(void* address, Body&& body) {
  DigestContext& context = context_at(address);
  return context.provider.guarded([&] { return body(context), 1; });
}

int get_openssl_constants(const Algorithm& algorithm, OSSL_PARAM params[]) {
  return default_implementation(algorithm)->find<OSSL_FUNC_digest_get_params_fn>(
      OSSL_FUNC_DIGEST_GET_PARAMS)(params);
}

size_t first_digest_size(const Algorithm& algorithm) {
  if (!algorithm.hash->is_extendable || !algorithm.needs_openssl) return algorithm.digest_size;
  size_t size = 0;
  OSSL_PARAM params[] = {OSSL_PARAM_size_t(OSSL_DIGEST_PARAM_SIZE, &size), OSSL_PARAM_END};
  get_openssl_constants(algorithm, params);
  return size != 0 ? size : no_length;
}

void* new_context(const Algorithm& algorithm, void* provider_context) {
  const auto& provider = *static_cast<const Context*>(provider_context);
  return provider.guarded([&]() -> void* {
    return new DigestContext{provider, Hasher(algorithm), first_digest_size(algorithm)};
  });
}

// This cannot report a failure, so the next call on the copy does.
void copy_into(void* address, void* source) {
  DigestContext& context = context_at(address);
  context.digest_size = context_at(source).digest_size;
  attempt([&] { context.hasher = context_at(source).hasher; });
}

// An extendable output has these, and they mean the same.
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

void set_length(DigestContext& context, const OSSL_PARAM params[]) {
  for (const char* name : length_names) {
    const OSSL_PARAM* param = OSSL_PARAM_locate_const(params, name);
    if (param != nullptr && OSSL_PARAM_get_size_t(param, &context.digest_size) != 1) {
      refuse(PROV_R_FAILED_TO_GET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{} must be a size", name);
    }
  }
}

int set_context_params(void* address, const OSSL_PARAM params[]) {
  return with_context(address, [&](DigestContext& context) {
    const Algorithm& algorithm = context.hasher.algorithm();
    if (algorithm.hash->is_extendable) return set_length(context, params);
    const OSSL_PARAM* secret = OSSL_PARAM_locate_const(params, OSSL_DIGEST_PARAM_SSL3_MS);
    if (secret != nullptr && secret->data_type == OSSL_PARAM_OCTET_STRING &&
        takes_master_secret(algorithm)) {
      add_master_secret(context.hasher, static_cast<const uint8_t*>(secret->data),
                        secret->data_size);
    }
  });
}

int init(void* address, const OSSL_PARAM params[]) {
  DigestContext& context = context_at(address);
  context.hasher.restart();
  // OpenSSL's SHAKE keeps its length from one message to the next.
  const Algorithm& algorithm = context.hasher.algorithm();
  if (!algorithm.needs_openssl) context.digest_size = algorithm.digest_size;
  return params == nullptr ? 1 : set_context_params(address, params);
}

[[gnu::noinline]] int update_in_full(void* address, const uint8_t* in, size_t size) {
  return with_context(address,
                      [&](DigestContext& context) { update_digest(context.hasher, in, size); });
}

int update(void* address, const uint8_t* in, size_t size) {
  Hasher& hasher = context_at(address).hasher;
  return hasher.take_fast_path(size) ? hasher.update_directly(in, size)
                                     : update_in_full(address, in, size);
}

int finish(void* address, uint8_t* out, size_t* written, size_t room) {
  return with_context(address, [&](DigestContext& context) {
    if (context.digest_size == no_length) {
      refuse(PROV_R_INVALID_DIGEST_LENGTH, GPUCRYPT_ERROR_LENGTH, "{} needs an output length",
             context.hasher.algorithm().name);
    }
    check_room(room, context.digest_size);
    context.hasher.finish(evp_buffer(out, context.digest_size));
    *written = context.digest_size;
  });
}

int squeeze(void* address, uint8_t* out, size_t* written, size_t size) {
  return with_context(address, [&](DigestContext& context) {
    if (size != 0) context.hasher.squeeze(evp_buffer(out, size));
    *written = size;
  });
}

// The bytes are OpenSSL's, so that a state can pass between the two providers.
int serialize(void* address, uint8_t* out, size_t* size) {
  const DigestContext& context = context_at(address);
  return context.provider.guarded([&] {
    OpenSslHash message = context.hasher.to_openssl();
    OpenSslContext& own = message.context();
    if (own.algorithm().hash->is_extendable)
      own.check(own.set_size(OSSL_DIGEST_PARAM_XOFLEN, context.digest_size));
    return own.serialize(out, size) ? 1 : 0;
  });
}

int deserialize(void* address, const uint8_t* in, size_t size) {
  DigestContext& context = context_at(address);
  return context.provider.guarded([&] {
    OpenSslHash message;
    message.start(context.hasher.algorithm());
    OpenSslContext& own = message.context();
    if (!own.deserialize({in, size})) return 0;
    if (own.algorithm().hash->is_extendable)
      context.digest_size = own.get_size(OSSL_DIGEST_PARAM_XOFLEN);
    context.hasher.resume_from(message);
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
  if (algorithm.needs_openssl) return get_openssl_constants(algorithm, params);
  return give_numbers(params, {{OSSL_DIGEST_PARAM_BLOCK_SIZE, algorithm.block_size},
                               {OSSL_DIGEST_PARAM_SIZE, algorithm.digest_size},
                               {OSSL_DIGEST_PARAM_XOF, Extendable ? 1 : 0},
                               {OSSL_DIGEST_PARAM_ALGID_ABSENT, 1}});
}

// A hash that OpenSSL has gets those of the optional entry points that OpenSSL's has, and its lists
// of parameters, which look at no context.
void add_optional_functions(const Implementation& own, Functions& functions) {
  for (const OSSL_DISPATCH& ours :
       {entry(OSSL_FUNC_DIGEST_SET_CTX_PARAMS, set_context_params),
        entry(OSSL_FUNC_DIGEST_GET_CTX_PARAMS, get_length), entry(digest_squeeze_id, squeeze),
        entry(digest_serialize_id, serialize), entry(digest_deserialize_id, deserialize)}) {
    if (own.find<void()>(ours.function_id) != nullptr) functions.push_back(ours);
  }
  for (const int id :
       {OSSL_FUNC_DIGEST_SETTABLE_CTX_PARAMS, OSSL_FUNC_DIGEST_GETTABLE_CTX_PARAMS}) {
    if (auto* list = own.find<void()>(id)) functions.push_back({id, list});
  }
}

Functions functions_with(const Algorithm& algorithm, const OSSL_DISPATCH& constants) {
  Functions functions = {bound_entry<new_context>(OSSL_FUNC_DIGEST_NEWCTX, algorithm),
                         entry(OSSL_FUNC_DIGEST_DUPCTX, copy_context<DigestContext>),
                         entry(digest_copy_id, copy_into),
                         entry(OSSL_FUNC_DIGEST_FREECTX, free_context<DigestContext>),
                         entry(OSSL_FUNC_DIGEST_INIT, init),
                         entry(OSSL_FUNC_DIGEST_UPDATE, update),
                         entry(OSSL_FUNC_DIGEST_FINAL, finish),
                         entry(OSSL_FUNC_DIGEST_GETTABLE_PARAMS, gettable_constants),
                         constants};
  if (algorithm.needs_openssl) {
    add_optional_functions(required_implementation(algorithm), functions);
  } else if (algorithm.hash->is_extendable) {
    functions.insert(functions.end(), {entry(digest_squeeze_id, squeeze),
                                       entry(OSSL_FUNC_DIGEST_SET_CTX_PARAMS, set_context_params),
                                       entry(OSSL_FUNC_DIGEST_SETTABLE_CTX_PARAMS, length_params),
                                       entry(OSSL_FUNC_DIGEST_GET_CTX_PARAMS, get_length),
                                       entry(OSSL_FUNC_DIGEST_GETTABLE_CTX_PARAMS, length_params)});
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
