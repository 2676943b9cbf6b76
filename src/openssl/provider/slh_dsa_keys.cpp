// SLH-DSA keys. They are the default provider's, but we work out the root of a new one.
#include <openssl/core_names.h>

#include <algorithm>

#include "src/crypto/signature/slh_dsa/key.h"
#include "src/openssl/provider/slh_dsa.h"
#include "src/openssl/random.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt::provider {
namespace {

struct Generation {
  // Takes the result of a call that gave `params` to the default provider's context.
  int follow(int result, const OSSL_PARAM params[]) {
    const bool was_in_step = std::exchange(is_in_step, false);
    if (result != 1) return result;
    return provider.guarded([&] {
      copy_bytes(params, "seed", seed);
      is_in_step = was_in_step;
      return 1;
    });
  }

  Context& provider;
  const Original& original;
  void* theirs = nullptr;
  SecretBytes seed = {};
  bool is_in_step = true;  // if not, only their context knows the seed
};

Generation& generation_at(void* address) { return *static_cast<Generation*>(address); }

void clean_up(void* address) {
  const Generation& generation = generation_at(address);
  generation.original.call<void>(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, generation.theirs);
  free_context<Generation>(address);
}

void* start(const Original& original, void* our_context, int selection, const OSSL_PARAM params[]) {
  Context& provider = *static_cast<Context*>(our_context);
  return provider.guarded([&]() -> void* {
    auto made = std::make_unique<Generation>(Generation{provider, original});
    copy_bytes(params, "seed", made->seed);
    made->theirs =
        original.call<void*>(OSSL_FUNC_KEYMGMT_GEN_INIT,
                             DefaultProvider(our_context, original).context(), selection, params);
    return made->theirs == nullptr ? nullptr : made.release();
  });
}

int set_params(void* address, const OSSL_PARAM params[]) {
  Generation& generation = generation_at(address);
  return generation.follow(
      generation.original.call<int>(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, generation.theirs, params),
      params);
}

const OSSL_PARAM* settable_params(const Original& original, void* address, void* /*our_context*/) {
  return original.call<const OSSL_PARAM*>(
      OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS,
      address == nullptr ? nullptr : generation_at(address).theirs, private_default_context());
}

void* import_key(const Generation& generation, SecretBytes bytes) {
  const Original& original = generation.original;
  const OSSL_PARAM params[] = {
      OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, bytes.data(), bytes.size()),
      OSSL_PARAM_END};
  void* key = original.call<void*>(OSSL_FUNC_KEYMGMT_NEW,
                                   DefaultProvider(&generation.provider, original).context());
  if (key == nullptr || original.call<int>(OSSL_FUNC_KEYMGMT_IMPORT, key,
                                           OSSL_KEYMGMT_SELECT_KEYPAIR, &params[0]) == 1) {
    return key;
  }
  original.call<void>(OSSL_FUNC_KEYMGMT_FREE, key);
  return nullptr;
}

void* generate(void* address, OSSL_CALLBACK* report, void* argument) {
  const Generation& generation = generation_at(address);
  const SignatureAlgorithm& algorithm = *generation.original.algorithm;
  return generation.provider.guarded([&] {
    const size_t seed_size = 3 * slh_dsa::node_size(algorithm);
    SecretBytes seed = generation.seed;
    if (!generation.is_in_step || (!seed.empty() && seed.size() != seed_size) ||
        !settings().signs(SignatureFamily::slh_dsa)) {
      return generation.original.call<void*>(OSSL_FUNC_KEYMGMT_GEN, generation.theirs, report,
                                             argument);
    }
    if (seed.empty()) {
      seed.resize(seed_size);
      random_secret_bytes(generation.provider.library, seed.data(), seed.size());
    }
    return import_key(generation, slh_dsa::generate_key(algorithm, seed));
  });
}

}  // namespace

Functions slh_dsa_key_functions(const Original& original) {
  Functions functions = forwarded_functions(original);
  replace_entries(
      functions,
      {forwarding_entry<start>(OSSL_FUNC_KEYMGMT_GEN_INIT, original),
       entry(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, set_params),
       forwarding_entry<settable_params>(OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, original),
       entry(OSSL_FUNC_KEYMGMT_GEN, generate), entry(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, clean_up)});
  // OpenSSL has none of these for SLH-DSA. They would be given our context in place of theirs.
  std::erase_if(functions, [](const OSSL_DISPATCH& function) {
    const int id = function.function_id;
    return id == OSSL_FUNC_KEYMGMT_GEN_SET_TEMPLATE || id == generation_get_params_id ||
           id == generation_gettable_params_id;
  });
  return functions;
}

const Original& key_manager_of(const SignatureAlgorithm& algorithm) {
  for (const Original& original : originals()) {
    if (original.operation == OSSL_OP_KEYMGMT && original.algorithm == &algorithm) return original;
  }
  fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL has no keys for {}", algorithm.name);
}

void copy_bytes(const OSSL_PARAM params[], const char* name, SecretBytes& to) {
  const OSSL_PARAM* param = OSSL_PARAM_locate_const(params, name);
  if (param == nullptr || param->data_type != OSSL_PARAM_OCTET_STRING) return;
  const auto* bytes = static_cast<const uint8_t*>(param->data);
  to.assign(bytes, bytes + (bytes == nullptr ? 0 : param->data_size));
}

}  // namespace gpucrypt::provider
