#include "test/crypto/signature/rsa_keys.h"

#include <openssl/encoder.h>

#include <cstring>

#include "src/crypto/cpu/implementation.h"

namespace gpucrypt::test {
namespace {

Owned<EVP_PKEY_CTX> context_for(const OpenSslKey& key, int (*init)(EVP_PKEY_CTX*),
                                const PkeyOptions& options) {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(private_library(), key.get(), nullptr),
                              EVP_PKEY_CTX_free);
  EXPECT_EQ(init(context.get()), 1);
  for (const auto& [name, value] : options) {
    EXPECT_GT(EVP_PKEY_CTX_ctrl_str(context.get(), name.c_str(), value.c_str()), 0) << name;
  }
  return context;
}

}  // namespace

OpenSslKey generate_key(const char* type,
                        std::initializer_list<std::pair<const char*, const char*>> options) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(private_library(), type, nullptr),
                                    EVP_PKEY_CTX_free);
  EXPECT_EQ(EVP_PKEY_keygen_init(context.get()), 1);
  for (const auto& [name, value] : options) {
    EXPECT_GT(EVP_PKEY_CTX_ctrl_str(context.get(), name, value), 0) << name;
  }
  EVP_PKEY* key = nullptr;
  EXPECT_EQ(EVP_PKEY_generate(context.get(), &key), 1);
  return {key, EVP_PKEY_free};
}

Data key_file(const OpenSslKey& key, const char* format, const char* passphrase, int selection) {
  const char* structure = selection == EVP_PKEY_KEYPAIR ? "PrivateKeyInfo" : "SubjectPublicKeyInfo";
  const Owned<OSSL_ENCODER_CTX> encoder(
      OSSL_ENCODER_CTX_new_for_pkey(key.get(), selection, format, structure, nullptr),
      OSSL_ENCODER_CTX_free);
  if (passphrase != nullptr) {
    OSSL_ENCODER_CTX_set_cipher(encoder.get(), "AES-128-CBC", nullptr);
    OSSL_ENCODER_CTX_set_passphrase(encoder.get(), reinterpret_cast<const uint8_t*>(passphrase),
                                    std::strlen(passphrase));
  }
  uint8_t* bytes = nullptr;
  size_t size = 0;
  EXPECT_EQ(OSSL_ENCODER_to_data(encoder.get(), &bytes, &size), 1);
  Data file(bytes, bytes + size);
  OPENSSL_free(bytes);
  return file;
}

Data openssl_signature(const OpenSslKey& key, const Data& input, const PkeyOptions& options) {
  size_t size = EVP_PKEY_get_size(key.get());
  Data signature(size);
  EXPECT_EQ(EVP_PKEY_sign(context_for(key, EVP_PKEY_sign_init, options).get(), signature.data(),
                          &size, input.data(), input.size()),
            1);
  return signature;
}

bool openssl_verifies(const OpenSslKey& key, const Data& input, const Data& signature,
                      const PkeyOptions& options) {
  return EVP_PKEY_verify(context_for(key, EVP_PKEY_verify_init, options).get(), signature.data(),
                         signature.size(), input.data(), input.size()) == 1;
}

Data raw_input(Random& random, size_t size) {
  Data input = random.bytes(size);
  input.front() &= 0x7f;
  return input;
}

Data raw_signature(const OpenSslKey& key, const Data& input) {
  return openssl_signature(key, input, {{"rsa_padding_mode", "none"}});
}

}  // namespace gpucrypt::test
