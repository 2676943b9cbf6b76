#include "src/crypto/signature/import/key_types.h"

#include <openssl/decoder.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <cstring>

#include "src/base/bytes.h"
#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/base/spans.h"
#include "src/base/text_file.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/rsa/key.h"
#include "src/crypto/signature/slh_dsa/key.h"

namespace gpucrypt {
namespace {

constexpr size_t largest_key_file = mib;

// Stands between OpenSSL and the terminal, where it would otherwise ask.
struct Passphrase {
  static int give(char* buffer, int room, int /*confirm*/, void* self) {
    auto& passphrase = *static_cast<Passphrase*>(self);
    passphrase.was_needed = true;
    if (passphrase.text == nullptr) return -1;
    const size_t size = std::strlen(passphrase.text);
    if (size > static_cast<size_t>(room)) return -1;
    std::memcpy(buffer, passphrase.text, size);
    return static_cast<int>(size);
  }

  const char* text;
  bool was_needed = false;
};

// This passes over certificates, which a server's file often has first.
EVP_PKEY* from_pem(std::span<const uint8_t> text, Passphrase& passphrase) {
  const Owned<BIO> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree);
  return PEM_read_bio_PrivateKey_ex(input.get(), nullptr, Passphrase::give, &passphrase,
                                    private_library(), nullptr);
}

EVP_PKEY* from_der(std::span<const uint8_t> bytes, Passphrase& passphrase) {
  EVP_PKEY* key = nullptr;
  const Owned<OSSL_DECODER_CTX> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&key, "DER", nullptr, nullptr, EVP_PKEY_KEYPAIR,
                                    private_library(), nullptr),
      OSSL_DECODER_CTX_free);
  const uint8_t* data = bytes.data();
  size_t size = bytes.size();
  if (OSSL_DECODER_CTX_set_pem_password_cb(decoder.get(), Passphrase::give, &passphrase) == 1) {
    OSSL_DECODER_from_data(decoder.get(), &data, &size);
  }
  return key;
}

}  // namespace

std::shared_ptr<const SigningKey> make_signing_key(EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA") == 1 || EVP_PKEY_is_a(key, "RSA-PSS") == 1) {
    return std::make_shared<rsa::Key>(key);
  }
  for (const SignatureAlgorithm& row : signature_rows) {
    if (row.family == SignatureFamily::slh_dsa && EVP_PKEY_is_a(key, row.name) == 1) {
      return slh_dsa::make_key(row, key);
    }
  }
  const char* type = EVP_PKEY_get0_type_name(key);
  fail(GPUCRYPT_ERROR_ALGORITHM, "the key's type is {}, not RSA or SLH-DSA",
       type != nullptr ? type : "unknown");
}

std::shared_ptr<const SigningKey> read_signing_key(std::span<const uint8_t> contents,
                                                   const char* passphrase) {
  if (contents.empty()) fail(GPUCRYPT_ERROR_FORMAT, "the key is empty");
  if (contents.size() > largest_key_file) {
    fail(GPUCRYPT_ERROR_LENGTH, "a key may take at most {}", size_text(largest_key_file));
  }
  const QuietErrors quiet;
  Passphrase given{passphrase};
  const SecretBytes text = decode_text(as_text(contents));
  const bool is_pem = as_text(text).find("-----BEGIN ") != std::string_view::npos;
  const Owned<EVP_PKEY> key(is_pem ? from_pem(text, given) : from_der(contents, given),
                            EVP_PKEY_free);
  if (key != nullptr) return make_signing_key(key.get());
  if (given.was_needed) {
    fail(GPUCRYPT_ERROR_KEY, "{}",
         passphrase == nullptr ? "the key is encrypted, and needs its passphrase"
                               : "the passphrase is wrong, or the key is damaged");
  }
  fail(GPUCRYPT_ERROR_FORMAT, "there is no private key in {} that this OpenSSL reads",
       is_pem ? "the PEM text" : "DER or PEM");
}

}  // namespace gpucrypt
