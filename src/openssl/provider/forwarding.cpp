#include "src/openssl/provider/forwarding.h"

#include <openssl/provider.h>

#include "src/base/quiet_errors.h"

namespace gpucrypt::provider {
namespace {

const SignatureAlgorithm* slh_dsa_algorithm(std::string_view name) {
  const SignatureAlgorithm* row = find_signature_algorithm(lower_case(name));
  return row != nullptr && row->family == SignatureFamily::slh_dsa ? row : nullptr;
}

std::vector<Original> find_originals() {
  std::vector<Original> found;
  for (const int operation : {OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE}) {
    int no_cache = 0;
    const OSSL_ALGORITHM* next =
        OSSL_PROVIDER_query_operation(private_default_provider(), operation, &no_cache);
    for (; next != nullptr && next->algorithm_names != nullptr; ++next) {
      const std::string_view name = split(next->algorithm_names, ":").front();
      const SignatureAlgorithm* algorithm = slh_dsa_algorithm(name);
      if (algorithm == nullptr && name != "RSA" && !name.starts_with("RSA-")) continue;
      found.push_back({found.size(), operation,
                       algorithm == nullptr ? SignatureFamily::rsa : SignatureFamily::slh_dsa,
                       algorithm, next->algorithm_names, next->implementation});
    }
  }
  if (found.size() > most_originals)
    fail(GPUCRYPT_ERROR_INTERNAL, "this OpenSSL has more signature algorithms than expected");
  return found;
}

template <int Id, class... Arguments>
void* construct(const Original& original, void* our_context, Arguments... arguments) {
  return original.call<void*>(Id, DefaultProvider(our_context, original).context(), arguments...);
}

void* new_signature(const Original& original, void* our_context, const char* query) {
  const DefaultProvider theirs(our_context, original);
  return original.call<void*>(OSSL_FUNC_SIGNATURE_NEWCTX, theirs.context(), theirs.query(query));
}

template <int Id, class... Arguments>
const OSSL_PARAM* list(const Original& original, void* /*our_context*/, Arguments... arguments) {
  return original.call<const OSSL_PARAM*>(Id, private_default_context(), arguments...);
}

template <int Id>
const OSSL_PARAM* list_for(const Original& original, void* object, void* /*our_context*/) {
  return original.call<const OSSL_PARAM*>(Id, object, private_default_context());
}

template <int Id, class... Arguments>
OSSL_DISPATCH constructor(const Original& original) {
  return forwarding_entry<construct<Id, Arguments...>>(Id, original);
}

template <int Id, class... Arguments>
OSSL_DISPATCH lister(const Original& original) {
  return forwarding_entry<list<Id, Arguments...>>(Id, original);
}

template <int Id>
OSSL_DISPATCH object_lister(const Original& original) {
  return forwarding_entry<list_for<Id>>(Id, original);
}

bool is_forwarded(int operation, int id) {
  if (operation == OSSL_OP_SIGNATURE) return id <= verify_message_final_id;
  // Only a provider's own decoders and stores give it references to load, and we have none.
  if (id == OSSL_FUNC_KEYMGMT_LOAD) return false;
  return id <= key_new_ex_id ||
         (id >= OSSL_FUNC_KEYMGMT_QUERY_OPERATION_NAME && id <= OSSL_FUNC_KEYMGMT_MATCH) ||
         (id >= OSSL_FUNC_KEYMGMT_IMPORT && id <= key_export_types_ex_id);
}

}  // namespace

std::span<const Original> originals() {
  static const std::vector<Original>& all = *new std::vector(find_originals());
  return all;
}

void* private_default_context() {
  return OSSL_PROVIDER_get0_provider_ctx(private_default_provider());
}

DefaultProvider::DefaultProvider(void* our_context, const Original& original)
    : holder_(nullptr, EVP_KEYMGMT_free), context_(private_default_context()) {
  const QuietErrors quiet;
  holder_.reset(EVP_KEYMGMT_fetch(static_cast<Context*>(our_context)->library,
                                  original.algorithm == nullptr ? "RSA" : original.algorithm->name,
                                  "provider=default"));
  if (holder_ == nullptr) return;
  const OSSL_PROVIDER* theirs = EVP_KEYMGMT_get0_provider(holder_.get());
  if (OSSL_PROVIDER_get0_dispatch(theirs) ==
      OSSL_PROVIDER_get0_dispatch(private_default_provider())) {
    context_ = OSSL_PROVIDER_get0_provider_ctx(theirs);
  } else {
    holder_.reset();
  }
}

void replace_entries(Functions& functions, std::initializer_list<OSSL_DISPATCH> changes) {
  for (OSSL_DISPATCH& function : functions) {
    for (const OSSL_DISPATCH& change : changes) {
      if (change.function_id == function.function_id) function = change;
    }
  }
}

Functions forwarded_functions(const Original& original) {
  Functions functions;
  for (const OSSL_DISPATCH* next = original.functions; next->function_id != 0; ++next) {
    if (is_forwarded(original.operation, next->function_id)) functions.push_back(*next);
  }
  if (original.operation == OSSL_OP_SIGNATURE) {
    replace_entries(functions,
                    {forwarding_entry<new_signature>(OSSL_FUNC_SIGNATURE_NEWCTX, original),
                     object_lister<OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS>(original),
                     object_lister<OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS>(original)});
  } else {
    replace_entries(functions,
                    {constructor<OSSL_FUNC_KEYMGMT_NEW>(original),
                     constructor<key_new_ex_id, const OSSL_PARAM*>(original),
                     constructor<OSSL_FUNC_KEYMGMT_GEN_INIT, int, const OSSL_PARAM*>(original),
                     object_lister<OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS>(original),
                     object_lister<generation_gettable_params_id>(original),
                     lister<OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS>(original),
                     lister<OSSL_FUNC_KEYMGMT_SETTABLE_PARAMS>(original),
                     lister<key_import_types_ex_id, int>(original),
                     lister<key_export_types_ex_id, int>(original)});
  }
  return functions;
}

int list_tls_signature_algorithms(OSSL_CALLBACK* callback, void* argument) {
  std::pair caller(callback, argument);
  const auto pass_on = [](const OSSL_PARAM params[], void* address) {
    const char* name = "";
    OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(params, "tls-sigalg-name"), &name);
    bool is_ours = false;
    if (!attempt([&] { is_ours = slh_dsa_algorithm(name) != nullptr; })) return 0;
    const auto& to = *static_cast<std::pair<OSSL_CALLBACK*, void*>*>(address);
    return is_ours ? to.first(params, to.second) : 1;
  };
  return OSSL_PROVIDER_get_capabilities(private_default_provider(), "TLS-SIGALG", pass_on, &caller);
}

}  // namespace gpucrypt::provider
