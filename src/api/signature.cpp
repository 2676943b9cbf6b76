// The C API's private keys and signatures.
#include <openssl/evp.h>

#include "src/api/boundary.h"
#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/batch/check.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/batch.h"
#include "src/crypto/signature/import/key_types.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_signing_key {
  std::shared_ptr<const SigningKey> key;
};

namespace {

std::span<const uint8_t> on_host(const void* data, size_t size, const char* what) {
  const Input found = Locator().input(data, size, what);
  if (!found.on_host()) fail(GPUCRYPT_ERROR_ARGUMENT, "{} must be in host memory", what);
  return {found.data, size};
}

Owned<EVP_MD> hash_named(const char* name) {
  if (name == nullptr) return {nullptr, EVP_MD_free};
  const QuietErrors quiet;
  Owned<EVP_MD> hash(EVP_MD_fetch(private_library(), std::string(trimmed(name)).c_str(), nullptr),
                     EVP_MD_free);
  if (hash == nullptr) fail(GPUCRYPT_ERROR_ALGORITHM, "OpenSSL has no hash {}", in_quotes(name));
  return hash;
}

SignOptions options_from(const gpucrypt_sign_options& given, const EVP_MD* hash) {
  constexpr unsigned known =
      GPUCRYPT_SIGN_PSS | GPUCRYPT_SIGN_SALT_SIZE | GPUCRYPT_SIGN_DETERMINISTIC;
  if ((given.flags & ~known) != 0) fail(GPUCRYPT_ERROR_ARGUMENT, "the options have unknown flags");
  SignOptions options{.digest = hash,
                      .pss = (given.flags & GPUCRYPT_SIGN_PSS) != 0,
                      .context = on_host(given.context, given.context_size, "the context"),
                      .deterministic = (given.flags & GPUCRYPT_SIGN_DETERMINISTIC) != 0};
  if ((given.flags & GPUCRYPT_SIGN_SALT_SIZE) != 0) {
    if (!options.pss) fail(GPUCRYPT_ERROR_ARGUMENT, "only PSS has a salt");
    options.salt_size = given.salt_size;
  }
  return options;
}

std::vector<SignItem> checked_items(std::span<const gpucrypt_sign_item> given, bool names_hash) {
  using Item = gpucrypt_sign_item;
  BatchField fields[] = {
      {"the input", BatchField::Use::read, given, &Item::in, &Item::size},
      {"the signature", BatchField::Use::written, given, &Item::signature, &Item::signature_size}};
  check_items(fields, array_of(given));
  for (const BatchField& field : fields) {
    if (field.on_gpu().size == 0) continue;
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} must be in host memory", field.name());
  }
  std::vector<SignItem> items;
  items.reserve(given.size());
  for (const Item& item : given) {
    if (item.key == nullptr)
      fail(GPUCRYPT_ERROR_ARGUMENT, "item {}: the key is null", items.size());
    const SigningKey& key = *item.key->key;
    if (item.signature_size < key.signature_size()) {
      fail(GPUCRYPT_ERROR_LENGTH, "item {}: the signature needs {} bytes, not {}", items.size(),
           key.signature_size(), item.signature_size);
    }
    if (!names_hash && key.algorithm().family == SignatureFamily::rsa) {
      fail(GPUCRYPT_ERROR_ALGORITHM, "RSA signs digests, and needs the name of their hash");
    }
    items.push_back({&key,
                     {static_cast<const uint8_t*>(item.in), item.size},
                     static_cast<uint8_t*>(item.signature)});
  }
  return items;
}

}  // namespace

gpucrypt_status gpucrypt_signing_key_new(gpucrypt_signing_key** key, const void* contents,
                                         size_t size, const char* passphrase) {
  return guarded([&] {
    required(key, "the result") = nullptr;
    *key =
        new gpucrypt_signing_key{read_signing_key(on_host(contents, size, "the key"), passphrase)};
  });
}

const char* gpucrypt_signing_key_algorithm(const gpucrypt_signing_key* key) {
  return key != nullptr ? key->key->algorithm().name : nullptr;
}

size_t gpucrypt_signature_size(const gpucrypt_signing_key* key) {
  return key != nullptr ? key->key->signature_size() : 0;
}

void gpucrypt_signing_key_free(gpucrypt_signing_key* key) { delete key; }

gpucrypt_status gpucrypt_sign_batch(const gpucrypt_sign_item* items, size_t count,
                                    const gpucrypt_sign_options* options) {
  return guarded([&] {
    check_batch(items, count, nullptr);
    const gpucrypt_sign_options given = options != nullptr ? *options : gpucrypt_sign_options{};
    const Owned<EVP_MD> hash = hash_named(given.digest);
    const SignOptions checked = options_from(given, hash.get());
    if (count != 0) sign_batch(checked_items({items, count}, hash != nullptr), checked);
  });
}
