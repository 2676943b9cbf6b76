// A program's library context: with the default provider alone, or with gpucrypt preferred to it.
#pragma once

#include <openssl/core_dispatch.h>
#include <openssl/provider.h>
#include <openssl/rand.h>

#include <set>

#include "test/support/front_ends.h"

namespace gpucrypt::test {

class Library {
 public:
  explicit Library(bool with_gpucrypt, const char* generator = nullptr) {
    if (generator != nullptr) RAND_set_DRBG_type(get(), generator, nullptr, nullptr, nullptr);
    providers_.push_back(OSSL_PROVIDER_load(get(), "default"));
    if (!with_gpucrypt) return;
    OSSL_PROVIDER_add_builtin(get(), "gpucrypt", OSSL_provider_init);
    providers_.push_back(OSSL_PROVIDER_load(get(), "gpucrypt"));
    EVP_set_default_properties(get(), "?provider=gpucrypt");
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() {
    for (OSSL_PROVIDER* provider : providers_) OSSL_PROVIDER_unload(provider);
    OSSL_LIB_CTX_free(context_);
  }

  OSSL_LIB_CTX* get() const { return context_; }

  CipherHandle start(const std::string& name) const {
    CipherHandle context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    EVP_CIPHER* cipher = EVP_CIPHER_fetch(get(), name.c_str(), nullptr);
    EXPECT_EQ(EVP_EncryptInit_ex2(context.get(), cipher, nullptr, nullptr, nullptr), 1) << name;
    EVP_CIPHER_free(cipher);
    return context;
  }

  // The entry points of each algorithm of the provider that was loaded last, by its names.
  std::map<std::string, std::set<int>> entry_points(int operation) const {
    std::map<std::string, std::set<int>> all;
    int no_cache = 0;
    const OSSL_ALGORITHM* row =
        OSSL_PROVIDER_query_operation(providers_.back(), operation, &no_cache);
    for (; row != nullptr && row->algorithm_names != nullptr; ++row) {
      for (const OSSL_DISPATCH* entry = row->implementation; entry->function_id != 0; ++entry)
        all[row->algorithm_names].insert(entry->function_id);
    }
    return all;
  }

 private:
  OSSL_LIB_CTX* context_ = OSSL_LIB_CTX_new();
  std::vector<OSSL_PROVIDER*> providers_;
};

}  // namespace gpucrypt::test
