#include "src/cli/commands/sum/hash_context.h"

#include <openssl/params.h>

#include <algorithm>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

// Null if OpenSSL lacks it. Before 3.2, BLAKE2b has only its full size.
Owned<EVP_MD> fetch_from_openssl(const HashType& hash) {
  const char* name = hash.is_blake2b() ? "BLAKE2B-512" : hash.name.c_str();
  Owned<EVP_MD> digest(EVP_MD_fetch(nullptr, name, nullptr), EVP_MD_free);
  if (digest && static_cast<size_t>(EVP_MD_get_size(digest.get())) != hash.size &&
      OSSL_PARAM_locate_const(EVP_MD_settable_ctx_params(digest.get()), "size") == nullptr) {
    digest.reset();
  }
  return digest;
}

}  // namespace

bool is_available(const HashType& hash) {
  return hash.algorithm != nullptr || fetch_from_openssl(hash);
}

HashContext::HashContext(const HashType& hash, const HashParameters& parameters)
    : seek_(parameters.seek), size_(hash.size) {
  if (hash.algorithm == nullptr) {
    start_openssl(hash);
    return;
  }
  gpucrypt_hash* context = nullptr;
  if (const auto& key = parameters.key) {
    check(gpucrypt_blake3_keyed_new(&context, key->data(), key->size()));
  } else if (const auto& purpose = parameters.key_context) {
    check(gpucrypt_blake3_derive_key_new(&context, purpose->data(), purpose->size()));
  } else {
    check(gpucrypt_hash_new(&context, hash.algorithm->name));
  }
  ours_.reset(context);
}

void HashContext::start_openssl(const HashType& hash) {
  const Owned<EVP_MD> digest = fetch_from_openssl(hash);
  if (!digest) fail("this OpenSSL has no {}", hash.tag());
  openssl_.reset(EVP_MD_CTX_new());
  const bool resized = static_cast<size_t>(EVP_MD_get_size(digest.get())) != size_;
  const OSSL_PARAM size[] = {OSSL_PARAM_construct_size_t("size", &size_),
                             OSSL_PARAM_construct_end()};
  if (!openssl_ ||
      EVP_DigestInit_ex2(openssl_.get(), digest.get(), resized ? size : nullptr) != 1) {
    fail("OpenSSL cannot start {}", hash.tag());
  }
}

void HashContext::update(ConstBytes data) {
  if (ours_) return check(gpucrypt_hash_update(ours_.get(), data.data(), data.size(), nullptr));
  if (EVP_DigestUpdate(openssl_.get(), data.data(), data.size()) != 1)
    fail("OpenSSL's hash failed");
}

SecretBytes HashContext::finish() {
  SecretBytes digest(std::max<size_t>(seek_ + size_, EVP_MAX_MD_SIZE));
  if (ours_) {
    check(gpucrypt_hash_final(ours_.get(), digest.data(), seek_ + size_));
  } else if (EVP_DigestFinal_ex(openssl_.get(), digest.data(), nullptr) != 1) {
    fail("OpenSSL's hash failed");
  }
  return {digest.begin() + seek_, digest.begin() + seek_ + size_};
}

}  // namespace gpucrypt::cli
