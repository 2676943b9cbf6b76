#include "src/cli/workload/evp_methods.h"

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/provider.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "config.h"
#include "src/cli/support/failure.h"

#ifdef HAVE_ENGINE
#include <openssl/engine.h>
#endif

namespace gpucrypt::cli {
namespace {

// The engine and the provider are the library that this program is linked with.
std::string library_path() {
  Dl_info found{};
  if (dladdr(gpucrypt_version(), &found) == 0) fail("cannot find the library's file");
  return found.dli_fname;
}

OSSL_LIB_CTX* load_providers(FrontEnd front_end) {
  OSSL_LIB_CTX* context = OSSL_LIB_CTX_new();
  const std::string name = front_end == FrontEnd::provider ? library_path() : "default";
  if (context == nullptr || OSSL_PROVIDER_load(context, name.c_str()) == nullptr) {
    OSSL_LIB_CTX_free(context);
    fail_with_openssl_error();
  }
  if (front_end == FrontEnd::openssl) OSSL_PROVIDER_load(context, "legacy");  // it may be missing
  return context;
}

#ifdef HAVE_ENGINE
ENGINE* load_engine() {
  ENGINE* engine = ENGINE_by_id("dynamic");
  check_evp(engine != nullptr &&
            ENGINE_ctrl_cmd_string(engine, "SO_PATH", library_path().c_str(), 0) != 0 &&
            ENGINE_ctrl_cmd_string(engine, "LOAD", nullptr, 0) != 0 && ENGINE_init(engine) != 0);
  return engine;
}

// OpenSSL has a NID for SM4-XTS, but does not find it by name.
const EVP_CIPHER* cipher_by_nid(ENGINE* engine, const char* name) {
  return ENGINE_get_cipher(engine, OBJ_ln2nid(name));
}

bool engine_has(const EvpMethod& method) {
  if (method.cipher != nullptr) {
    return ENGINE_get_cipher(method.engine, EVP_CIPHER_get_nid(method.cipher)) != nullptr;
  }
  return method.digest != nullptr &&
         ENGINE_get_digest(method.engine, EVP_MD_get_type(method.digest)) != nullptr;
}
#else
ENGINE* load_engine() { return nullptr; }
const EVP_CIPHER* cipher_by_nid(ENGINE* /*engine*/, const char* /*name*/) { return nullptr; }
bool engine_has(const EvpMethod& /*method*/) { return false; }
#endif

class Methods {
 public:
  EvpMethod find(const gpucrypt_algorithm& algorithm, FrontEnd front_end) {
    const std::lock_guard lock(mutex_);
    const std::pair key(&algorithm, front_end);
    if (!methods_.contains(key)) {
      methods_.emplace(
          key, front_end == FrontEnd::engine ? in_engine(algorithm) : fetch(algorithm, front_end));
      ERR_clear_error();
    }
    return methods_.at(key);
  }

 private:
  EvpMethod in_engine(const gpucrypt_algorithm& algorithm) {
    if (engine_ == nullptr) engine_ = load_engine();
    if (engine_ == nullptr) return {};
    EvpMethod method = {EVP_get_cipherbyname(algorithm.name), EVP_get_digestbyname(algorithm.name),
                        engine_};
    if (method.cipher == nullptr && algorithm.kind == GPUCRYPT_KIND_CIPHER)
      method.cipher = cipher_by_nid(engine_, algorithm.name);
    return engine_has(method) ? method : EvpMethod{};
  }

  EvpMethod fetch(const gpucrypt_algorithm& algorithm, FrontEnd front_end) {
    OSSL_LIB_CTX*& context = contexts_[front_end];
    if (context == nullptr) context = load_providers(front_end);
    if (algorithm.kind == GPUCRYPT_KIND_HASH) {
      return {.digest = EVP_MD_fetch(context, algorithm.name, nullptr)};
    }
    return {.cipher = EVP_CIPHER_fetch(context, algorithm.name, nullptr)};
  }

  std::mutex mutex_;
  ENGINE* engine_ = nullptr;
  std::map<FrontEnd, OSSL_LIB_CTX*> contexts_;
  std::map<std::pair<const gpucrypt_algorithm*, FrontEnd>, EvpMethod> methods_;
};

}  // namespace

void ignore_openssl_configuration() { OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr); }

EvpMethod evp_method(const gpucrypt_algorithm& algorithm, FrontEnd front_end) {
  static auto* const methods = new Methods;  // never freed: OpenSSL may shut down first
  return methods->find(algorithm, front_end);
}

bool evp_offers(const gpucrypt_algorithm& algorithm, FrontEnd front_end) {
  const EvpMethod method = evp_method(algorithm, front_end);
  return method.cipher != nullptr || method.digest != nullptr;
}

void fail_with_openssl_error() {
  const char* detail = "";
  const char* reason = ERR_reason_error_string(ERR_peek_error_data(&detail, nullptr));
  std::string cause = reason != nullptr ? reason : "an OpenSSL call failed";
  if (*detail != '\0') cause += std::string(": ") + detail;
  ERR_clear_error();
  fail("{}", cause);
}

}  // namespace gpucrypt::cli
