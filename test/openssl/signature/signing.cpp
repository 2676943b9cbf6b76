#include "test/openssl/signature/signing.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <algorithm>

namespace gpucrypt::test {
namespace {

Data der_of(const Key& key, int (*encode)(const EVP_PKEY*, uint8_t**)) {
  Data der(std::max(0, encode(key.get(), nullptr)));
  uint8_t* next = der.data();
  EXPECT_GT(encode(key.get(), &next), 0) << openssl_errors();
  return der;
}

}  // namespace

KeyContext context_for(const Library& library, const Key& key) {
  return {EVP_PKEY_CTX_new_from_pkey(library.get(), key.get(), nullptr), EVP_PKEY_CTX_free};
}

KeyContext context_for(const Library& library, const std::string& type) {
  return {EVP_PKEY_CTX_new_from_name(library.get(), type.c_str(), nullptr), EVP_PKEY_CTX_free};
}

bool set_options(EVP_PKEY_CTX* context, const Options& options) {
  return std::ranges::all_of(options, [&](const auto& option) {
    return EVP_PKEY_CTX_ctrl_str(context, option.first, option.second.c_str()) > 0;
  });
}

Key generate(const Library& library, const std::string& type, const Options& options) {
  const KeyContext context = context_for(library, type);
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_keygen_init(context.get()) == 1 && set_options(context.get(), options))
    EVP_PKEY_keygen(context.get(), &key);
  return {key, EVP_PKEY_free};
}

Data private_der(const Key& key) { return der_of(key, i2d_PrivateKey); }

Key read_key(const Library& library, const Data& der) {
  const uint8_t* next = der.data();
  Key key(d2i_AutoPrivateKey_ex(nullptr, &next, std::ssize(der), library.get(), nullptr),
          EVP_PKEY_free);
  EXPECT_NE(key, nullptr) << openssl_errors();
  return key;
}

Key public_part(const Library& library, const Key& key) {
  const Data der = der_of(key, i2d_PUBKEY);
  const uint8_t* next = der.data();
  return {d2i_PUBKEY_ex(nullptr, &next, std::ssize(der), library.get(), nullptr), EVP_PKEY_free};
}

const Data& rsa_der() {
  static const Data der = private_der(generate(Library(false), "RSA"));
  return der;
}

Outcome Outcome::of(size_t room, const std::function<int(uint8_t*, size_t*)>& sign) {
  ERR_clear_error();
  Data signature(room);
  Outcome outcome;
  if (sign(signature.data(), &room) == 1) {
    signature.resize(room);
    outcome.signature = signature;
  }
  const char* detail = nullptr;
  while (const unsigned long code = ERR_get_error_all(nullptr, nullptr, nullptr, &detail, nullptr))
    outcome.errors += std::string(ERR_error_string(code, nullptr)) + " (" + detail + ")\n";
  return outcome;
}

void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << testing::PrintToString(outcome.signature) << ' ' << outcome.errors;
}

Outcome sign_digest(const Library& library, const Key& key, const Options& options,
                    const Data& digest, size_t room) {
  const KeyContext context = context_for(library, key);
  return Outcome::of(room != 0 ? room : EVP_PKEY_get_size(key.get()), [&](auto out, auto size) {
    return EVP_PKEY_sign_init(context.get()) == 1 && set_options(context.get(), options) &&
           EVP_PKEY_sign(context.get(), out, size, digest.data(), digest.size()) == 1;
  });
}

Outcome sign_message(const Library& library, const Key& key, const char* hash,
                     const Options& options, const Data& message, size_t room) {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return Outcome::of(room != 0 ? room : EVP_PKEY_get_size(key.get()), [&](auto out, auto size) {
    EVP_PKEY_CTX* inner = nullptr;
    return EVP_DigestSignInit_ex(context.get(), &inner, hash, library.get(), nullptr, key.get(),
                                 nullptr) == 1 &&
           set_options(inner, options) &&
           EVP_DigestSign(context.get(), out, size, message.data(), message.size()) == 1;
  });
}

testing::AssertionResult verifies(const Library& library, const Key& key, const char* hash,
                                  const Options& options, const Data& message,
                                  const Outcome& outcome) {
  if (!outcome.signature) return testing::AssertionFailure() << "no signature: " << outcome.errors;
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_PKEY_CTX* inner = nullptr;
  if (EVP_DigestVerifyInit_ex(context.get(), &inner, hash, library.get(), nullptr, key.get(),
                              nullptr) == 1 &&
      set_options(inner, options) &&
      EVP_DigestVerify(context.get(), outcome.signature->data(), outcome.signature->size(),
                       message.data(), message.size()) == 1) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it does not verify: " << openssl_errors();
}

}  // namespace gpucrypt::test
