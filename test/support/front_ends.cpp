#include "test/support/front_ends.h"

#include <openssl/err.h>
#include <openssl/provider.h>

#include <mutex>

#include "config.h"
#ifdef HAVE_ENGINE
#include <openssl/engine.h>

#include "src/openssl/engine/engine.h"
#endif

namespace gpucrypt::test {
namespace {

// Keeps what it has fetched, for the life of the process.
template <class Method>
const Method* fetched(FrontEnd front_end, const std::string& name,
                      Method* (*fetch)(OSSL_LIB_CTX*, const char*, const char*)) {
  static std::mutex lock;
  static auto& known = *new std::map<std::pair<FrontEnd, std::string>, Method*>;
  const std::lock_guard guard(lock);
  Method*& method = known[{front_end, name}];
  ERR_set_mark();
  if (method == nullptr) method = fetch(library_of(front_end), name.c_str(), nullptr);
  ERR_pop_to_mark();
  return method;
}

OSSL_LIB_CTX* make_library(FrontEnd front_end) {
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_new();
  if (front_end == FrontEnd::provider) {
    OSSL_PROVIDER_add_builtin(library, "gpucrypt", OSSL_provider_init);
    EXPECT_NE(OSSL_PROVIDER_load(library, "gpucrypt"), nullptr) << openssl_errors();
    return library;
  }
  OSSL_PROVIDER_load(library, "default");
  // OPENSSL_MODULES names the build's folder, where the legacy provider is not.
  OSSL_PROVIDER_set_default_search_path(library, OPENSSL_info(OPENSSL_INFO_MODULES_DIR));
  OSSL_PROVIDER_load(library, "legacy");
  ERR_clear_error();
  return library;
}

}  // namespace

#ifdef HAVE_ENGINE
std::vector<FrontEnd> our_front_ends() { return {FrontEnd::provider, FrontEnd::engine}; }

ENGINE* engine_of(FrontEnd front_end) {
  if (front_end != FrontEnd::engine) return nullptr;
  static ENGINE* const engine = [] {
    ENGINE* made = ENGINE_new();
    EXPECT_EQ(gpucrypt_bind_engine_as(made, "gpucrypt"), 1) << openssl_errors();
    ENGINE_init(made);
    return made;
  }();
  return engine;
}
#else
std::vector<FrontEnd> our_front_ends() { return {FrontEnd::provider}; }
ENGINE* engine_of(FrontEnd /*front_end*/) { return nullptr; }
#endif

const char* name_of(FrontEnd front_end) {
  constexpr const char* names[] = {"openssl", "provider", "engine"};
  return names[static_cast<int>(front_end)];
}

OSSL_LIB_CTX* library_of(FrontEnd front_end) {
  static OSSL_LIB_CTX* const libraries[] = {make_library(FrontEnd::openssl),
                                            make_library(FrontEnd::provider)};
  return front_end == FrontEnd::engine ? nullptr : libraries[static_cast<int>(front_end)];
}

const EVP_CIPHER* cipher_of(FrontEnd front_end, const std::string& name) {
#ifdef HAVE_ENGINE
  if (ENGINE* engine = engine_of(front_end)) {
    // OpenSSL has a NID for this one, but does not find it by name.
    if (name == "sm4-xts") return ENGINE_get_cipher(engine, OBJ_ln2nid(name.c_str()));
    return EVP_get_cipherbyname(name.c_str());
  }
#endif
  return fetched(front_end, name, EVP_CIPHER_fetch);
}

const EVP_MD* digest_of(FrontEnd front_end, const std::string& name) {
  if (engine_of(front_end) != nullptr) return EVP_get_digestbyname(name.c_str());
  return fetched(front_end, name, EVP_MD_fetch);
}

CipherHandle start_cipher(FrontEnd front_end, const std::string& name, bool encrypt) {
  CipherHandle context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EXPECT_EQ(EVP_CipherInit_ex(context.get(), cipher_of(front_end, name), engine_of(front_end),
                              nullptr, nullptr, encrypt ? 1 : 0),
            1)
      << name << " through " << name_of(front_end) << ": " << openssl_errors();
  return context;
}

CipherHandle copy_of(const CipherHandle& context) {
  CipherHandle copy(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EXPECT_EQ(EVP_CIPHER_CTX_copy(copy.get(), context.get()), 1) << openssl_errors();
  return copy;
}

std::string openssl_errors() {
  std::string all;
  ERR_print_errors_cb(
      [](const char* line, size_t size, void* text) {
        static_cast<std::string*>(text)->append(line, size);
        return 1;
      },
      &all);
  return all;
}

}  // namespace gpucrypt::test
