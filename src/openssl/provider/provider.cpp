// Loading the provider, and listing what it offers. Neither touches a device.
#include <openssl/core_names.h>
#include <openssl/err.h>

#include <algorithm>
#include <cstdarg>
#include <deque>

#include "config.h"
#include "src/openssl/offer.h"
#include "src/openssl/provider/context.h"
#include "src/openssl/provider/forwarding.h"
#include "src/openssl/provider/key_objects.h"
#include "src/openssl/provider/slh_dsa.h"
#include "src/runtime/report/exit_report.h"
#include "src/runtime/report/stats_file.h"
#include "src/runtime/settings/definitions.h"
#include "src/runtime/settings/sources.h"
#ifdef HAVE_ENGINE
#include "src/openssl/engine/methods.h"
#endif

namespace gpucrypt::provider {
namespace {

Functions functions_of(const Algorithm& algorithm) {
  switch (algorithm.kind) {
    case GPUCRYPT_KIND_CIPHER:
      return cipher_functions(algorithm);
    case GPUCRYPT_KIND_AEAD:
      return aead_functions(algorithm);
    case GPUCRYPT_KIND_HASH:
      return digest_functions(algorithm);
  }
  fail(GPUCRYPT_ERROR_INTERNAL, "the provider has no functions for {}", algorithm.name);
}

Functions functions_of(const Original& original) {
  if (original.family == SignatureFamily::rsa) return rsa_functions(original);
  return original.operation == OSSL_OP_KEYMGMT ? slh_dsa_key_functions(original)
                                               : slh_dsa_signature_functions(original);
}

// A partial list of names would split OpenSSL's own entry for the algorithm in two.
std::string names_of(const Algorithm& algorithm) {
  if (const Implementation* own = default_implementation(algorithm)) return own->names;
  return upper_case(algorithm.aliases.empty() ? algorithm.name
                                              : text("{}:{}", algorithm.name, algorithm.aliases));
}

struct Provider : Context {
  void list_algorithms() {
    for (const Algorithm& algorithm : algorithms()) {
      if (!provider_offers(algorithm) || !is_available(algorithm)) continue;
      list(algorithm, names_of(algorithm), functions_of(algorithm));
      // HMAC refuses a digest that is marked as extendable, and Python then asks for a length. Yet
      // `openssl dgst -xoflen` needs the mark, so BLAKE3 has it under a second name.
      if (algorithm.is_hash() && algorithm.hash->is_extendable && !algorithm.needs_openssl) {
        list(algorithm, names_of(algorithm) + "-XOF", extendable_digest_functions(algorithm));
      }
    }
    // With only some ciphers here, keys are better left where all the others are.
    if (provider_offers_every_cipher()) {
      const PassedThrough& others = passed_through();
      key_types = others.key_types;
      ciphers.insert(ciphers.end(), others.ciphers.begin(), others.ciphers.end());
    }
    list_signatures();
    key_types.push_back({});
    ciphers.push_back({});
    digests.push_back({});
  }

  void list(const Algorithm& algorithm, std::string all_names, Functions entries) {
    entries.push_back({});
    (algorithm.is_hash() ? digests : ciphers)
        .push_back({names.emplace_back(std::move(all_names)).c_str(), "provider=gpucrypt",
                    functions.emplace_back(std::move(entries)).data(), nullptr});
  }

  void list_signatures() {
    has_slh_dsa = settings().signs(SignatureFamily::slh_dsa);
    if (settings().signatures.any()) {
      for (const Original& original : originals()) {
        if (settings().signs(original.family)) list(original);
      }
    }
    key_managers.push_back({});
    signatures.push_back({});
  }

  void list(const Original& original) {
    Functions& entries = functions.emplace_back(functions_of(original));
    entries.push_back({});
    (original.operation == OSSL_OP_KEYMGMT ? key_managers : signatures)
        .push_back({original.names, "provider=gpucrypt", entries.data(), nullptr});
  }

  std::deque<std::string> names;
  std::deque<Functions> functions;
  std::vector<OSSL_ALGORITHM> ciphers;
  std::vector<OSSL_ALGORITHM> digests;
  std::vector<OSSL_ALGORITHM> key_types;
  std::vector<OSSL_ALGORITHM> key_managers;
  std::vector<OSSL_ALGORITHM> signatures;
  bool has_slh_dsa = false;
};

Provider& provider_at(void* context) {
  return static_cast<Provider&>(*static_cast<Context*>(context));
}

// OpenSSL cannot list a section's keys, so each likely one is asked for.
std::vector<std::string> spellings(const std::string& upper) {
  const std::string lower = lower_case(upper);
  std::string title = lower;
  for (size_t i = 0; i < title.size(); ++i) {
    if (i == 0 || title[i - 1] == '_') title[i] = upper[i];
  }
  std::vector<std::string> all;
  const auto add = [&](const std::string& name) {
    if (std::find(all.begin(), all.end(), name) == all.end()) all.push_back(name);
  };
  for (std::string name : {lower, upper[0] + lower.substr(1), title, upper}) {
    add(name);
    std::replace(name.begin(), name.end(), '_', '-');
    add(name);
  }
  return all;
}

// A provider that fails to load from openssl.cnf does so silently, so bad values are kept for
// later.
void read_configuration(const OSSL_CORE_HANDLE* handle, OSSL_FUNC_core_get_params_fn* get_params) {
  for (const SettingDefinition& setting : setting_definitions()) {
    for (const std::string& name : spellings(setting.name)) {
      char* value = nullptr;
      OSSL_PARAM params[] = {OSSL_PARAM_utf8_ptr(name.c_str(), &value, 0), OSSL_PARAM_END};
      if (get_params(handle, params) != 1 || value == nullptr) continue;
      // How an engine's section writes a switch.
      const bool bare = std::string_view(value) == "EMPTY";
      set_setting_unchecked(SettingSource::configuration, setting.name, bare ? "on" : value);
    }
  }
}

const OSSL_ALGORITHM* query_operation(void* context, int operation, int* no_cache) {
  *no_cache = 0;
  if (operation == OSSL_OP_CIPHER) return provider_at(context).ciphers.data();
  if (operation == key_object_operation) return provider_at(context).key_types.data();
  if (operation == OSSL_OP_KEYMGMT) return provider_at(context).key_managers.data();
  if (operation == OSSL_OP_SIGNATURE) return provider_at(context).signatures.data();
  return operation == OSSL_OP_DIGEST ? provider_at(context).digests.data() : nullptr;
}

int get_capabilities(void* context, const char* capability, OSSL_CALLBACK* callback,
                     void* argument) {
  if (provider_at(context).has_slh_dsa && same_but_for_case(capability, "TLS-SIGALG"))
    list_tls_signature_algorithms(callback, argument);
  return 1;
}

const OSSL_PARAM* gettable_params(void* /*context*/) {
  static const OSSL_PARAM known[] = {OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, nullptr, 0),
                                     OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, nullptr, 0),
                                     OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_BUILDINFO, nullptr, 0),
                                     OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, nullptr),
                                     OSSL_PARAM_END};
  return known;
}

int get_params(void* /*context*/, OSSL_PARAM params[]) {
  for (const auto& [name, value] :
       {std::pair{OSSL_PROV_PARAM_NAME, "gpucrypt: ciphers and hashes on CUDA GPUs"},
        {OSSL_PROV_PARAM_VERSION, PACKAGE_VERSION},
        {OSSL_PROV_PARAM_BUILDINFO, PACKAGE_VERSION " for OpenSSL " OPENSSL_VERSION_STR}}) {
    OSSL_PARAM* param = OSSL_PARAM_locate(params, name);
    if (param != nullptr && OSSL_PARAM_set_utf8_ptr(param, value) != 1) return 0;
  }
  OSSL_PARAM* status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
  return status == nullptr ? 1 : OSSL_PARAM_set_int(status, 1);
}

const OSSL_ITEM* reason_strings(void* /*context*/) {
  static const auto items = [] {
    std::array<OSSL_ITEM, GPUCRYPT_ERROR_INTERNAL + 1> made{};
    for (unsigned status = 1; status < made.size(); ++status) {
      const char* meaning = gpucrypt_status_text(static_cast<gpucrypt_status>(status));
      made[status - 1] = {status, const_cast<char*>(meaning)};
    }
    return made;
  }();
  return items.data();
}

void tear_down(void* context) { delete &provider_at(context); }

void set_error(const Context& context, uint32_t reason, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  context.new_error(context.handle);
  context.vset_error(context.handle, reason, format, arguments);
  va_end(arguments);
}

// A host with another libcrypto than ours has library contexts that ours cannot use.
OSSL_LIB_CTX* library_of(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core) {
  if (find_function<OSSL_FUNC_CRYPTO_malloc_fn>(core, OSSL_FUNC_CRYPTO_MALLOC) != CRYPTO_malloc)
    return nullptr;
  auto* get = find_function<OSSL_FUNC_core_get_libctx_fn>(core, OSSL_FUNC_CORE_GET_LIBCTX);
  return reinterpret_cast<OSSL_LIB_CTX*>(get(handle));
}

int load(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core, const OSSL_DISPATCH** out,
         void** context) {
  auto provider = std::make_unique<Provider>();
  provider->handle = handle;
  provider->library = library_of(handle, core);
  provider->new_error = find_function<OSSL_FUNC_core_new_error_fn>(core, OSSL_FUNC_CORE_NEW_ERROR);
  provider->vset_error =
      find_function<OSSL_FUNC_core_vset_error_fn>(core, OSSL_FUNC_CORE_VSET_ERROR);
  return provider->guarded([&] {
    load_settings();
    read_configuration(
        handle, find_function<OSSL_FUNC_core_get_params_fn>(core, OSSL_FUNC_CORE_GET_PARAMS));
    report_at_exit();
    follow_stats_interval();
    provider->list_algorithms();
#ifdef HAVE_ENGINE
    // PHP and node list a provider's ciphers, but look them up with EVP_get_cipherbyname().
    if (provider_offers_every_cipher()) engine::add_missing_cipher_names();
#endif
    static const OSSL_DISPATCH functions[] = {
        entry(OSSL_FUNC_PROVIDER_QUERY_OPERATION, query_operation),
        entry(OSSL_FUNC_PROVIDER_GETTABLE_PARAMS, gettable_params),
        entry(OSSL_FUNC_PROVIDER_GET_PARAMS, get_params),
        entry(OSSL_FUNC_PROVIDER_GET_REASON_STRINGS, reason_strings),
        entry(OSSL_FUNC_PROVIDER_GET_CAPABILITIES, get_capabilities),
        entry(OSSL_FUNC_PROVIDER_TEARDOWN, tear_down),
        {}};
    *out = functions;
    *context = static_cast<Context*>(provider.release());
    return 1;
  });
}

}  // namespace

void Context::raise_current_exception() const noexcept {
  const auto rethrow = [this] {
    try {
      throw;
    } catch (const Refusal& refusal) {
      set_error(*this, ERR_PACK(ERR_LIB_PROV, 0, refusal.reason()), "%s", refusal.what());
    }
  };
  catching(rethrow, [this](gpucrypt_status status, const char* cause) {
    set_error(*this, status, "%s", cause);
  });
}

}  // namespace gpucrypt::provider

extern "C" [[gnu::visibility("default")]] int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                                 const OSSL_DISPATCH* in,
                                                                 const OSSL_DISPATCH** out,
                                                                 void** provctx) {
  return gpucrypt::catching([&] { return gpucrypt::provider::load(handle, in, out, provctx); },
                            [](gpucrypt_status, const char*) { return 0; });
}
