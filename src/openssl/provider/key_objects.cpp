#include "src/openssl/provider/key_objects.h"

#include <openssl/provider.h>

#include <algorithm>
#include <deque>

#include "src/openssl/provider/context.h"

namespace gpucrypt::provider {
namespace {

// OpenSSL 3.0 has no names for the entry points of key types.
constexpr int key_free_id = 1;
constexpr int key_import_id = 2;
constexpr int key_export_id = 3;
constexpr int key_import_params_id = 6;

void* default_context = nullptr;

// An entry point that makes an object is given our provider's context, and needs the default
// provider's. OpenSSL does not say which algorithm it was called for, so each gets its own wrapper.
template <size_t Count, class... Arguments>
class Constructors {
 public:
  // Null once all are taken.
  static auto wrap(void (*original)()) {
    if (taken == Count) return static_cast<Function*>(nullptr);
    originals[taken] = reinterpret_cast<Function*>(original);
    return pick(taken++, std::make_index_sequence<Count>());
  }

 private:
  using Function = void*(void*, Arguments...);

  template <size_t Index>
  static void* call(void* /*our_context*/, Arguments... arguments) {
    return originals[Index](default_context, arguments...);
  }

  template <size_t... Indexes>
  static Function* pick(size_t index, std::index_sequence<Indexes...> /*all*/) {
    static constexpr std::array calls{&call<Indexes>...};
    return calls[index];
  }

  static inline std::array<Function*, Count> originals{};
  static inline size_t taken = 0;
};

// These generate IVs, which must come from the program's generator and not from a private one.
bool draws_random_bytes(std::string_view name) {
  return name == "DES3-WRAP" || name.find("-CBC-HMAC-") != std::string_view::npos;
}

bool is_left_out(std::string_view name) {
  return find_algorithm(name) != nullptr || draws_random_bytes(name);
}

class Tables : public PassedThrough {
 public:
  Tables() {
    default_context = OSSL_PROVIDER_get0_provider_ctx(private_default_provider());
    for (const OSSL_ALGORITHM& type : list(key_object_operation)) {
      Functions functions = functions_of(type);
      std::erase_if(functions, [](const OSSL_DISPATCH& entry) {
        const int id = entry.function_id;
        return id != key_free_id && id != key_import_id && id != key_export_id &&
               id != key_import_params_id;
      });
      add<Constructors<8, int, const OSSL_PARAM*>>(key_types, type, functions, key_import_id);
    }
    if (key_types.empty()) return;
    for (const OSSL_ALGORITHM& cipher : list(OSSL_OP_CIPHER)) {
      if (std::ranges::any_of(split(cipher.algorithm_names, ":"), is_left_out)) continue;
      add<Constructors<128>>(ciphers, cipher, functions_of(cipher), OSSL_FUNC_CIPHER_NEWCTX);
    }
  }

 private:
  static std::vector<OSSL_ALGORITHM> list(int operation) {
    std::vector<OSSL_ALGORITHM> all;
    int no_cache = 0;
    const OSSL_ALGORITHM* next =
        OSSL_PROVIDER_query_operation(private_default_provider(), operation, &no_cache);
    for (; next != nullptr && next->algorithm_names != nullptr; ++next) all.push_back(*next);
    return all;
  }

  static Functions functions_of(const OSSL_ALGORITHM& algorithm) {
    const OSSL_DISPATCH* end = algorithm.implementation;
    while (end->function_id != 0) ++end;
    return {algorithm.implementation, end};
  }

  template <class Wrappers>
  void add(std::vector<OSSL_ALGORITHM>& to, const OSSL_ALGORITHM& algorithm, Functions functions,
           int constructor_id) {
    for (OSSL_DISPATCH& function : functions) {
      if (function.function_id != constructor_id) continue;
      function = entry(constructor_id, Wrappers::wrap(function.function));
      if (function.function == nullptr) return;
    }
    functions.push_back({});
    to.push_back({algorithm.algorithm_names, "provider=gpucrypt",
                  functions_.emplace_back(std::move(functions)).data(), "OpenSSL's own code"});
  }

  std::deque<Functions> functions_;
};

}  // namespace

const PassedThrough& passed_through() {
  static const Tables& tables = *new Tables;
  return tables;
}

}  // namespace gpucrypt::provider
