#include "src/openssl/signature/rsa_method.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>

#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/import/key_types.h"
#include "src/openssl/signature/routed_signature.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

// The key as one of private_library(), or null. With more than two primes the CRT values are left
// out, which is enough to keep it off the GPU.
Owned<EVP_PKEY> copy_key(const RSA* rsa) {
  std::vector<std::pair<const char*, const BIGNUM*>> numbers = {
      {OSSL_PKEY_PARAM_RSA_N, RSA_get0_n(rsa)},
      {OSSL_PKEY_PARAM_RSA_E, RSA_get0_e(rsa)},
      {OSSL_PKEY_PARAM_RSA_D, RSA_get0_d(rsa)},
      {OSSL_PKEY_PARAM_RSA_FACTOR1, RSA_get0_p(rsa)},
      {OSSL_PKEY_PARAM_RSA_FACTOR2, RSA_get0_q(rsa)},
      {OSSL_PKEY_PARAM_RSA_EXPONENT1, RSA_get0_dmp1(rsa)},
      {OSSL_PKEY_PARAM_RSA_EXPONENT2, RSA_get0_dmq1(rsa)},
      {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, RSA_get0_iqmp(rsa)}};
  if (RSA_get_multi_prime_extra_count(rsa) != 0 ||
      std::ranges::any_of(numbers, [](const auto& number) { return number.second == nullptr; })) {
    numbers.resize(3);
  }
  std::vector<SecretBytes> values;
  std::vector<OSSL_PARAM> params;
  for (const auto& [name, number] : numbers) {
    const int size = std::max(RSA_size(rsa), BN_num_bytes(number));
    uint8_t* value = values.emplace_back(size).data();
    BN_bn2nativepad(number, value, size);
    params.push_back(OSSL_PARAM_construct_BN(name, value, size));
  }
  params.push_back(OSSL_PARAM_construct_end());

  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(private_library(), "RSA", nullptr),
                                    EVP_PKEY_CTX_free);
  EVP_PKEY* copy = nullptr;
  if (context != nullptr && EVP_PKEY_fromdata_init(context.get()) == 1)
    EVP_PKEY_fromdata(context.get(), &copy, EVP_PKEY_KEYPAIR, params.data());
  return {copy, EVP_PKEY_free};
}

// What is made from an RSA object at its first signature.
struct PreparedKey {
  explicit PreparedKey(const RSA* rsa)
      : n(BN_dup(RSA_get0_n(rsa)), BN_free),
        e(BN_dup(RSA_get0_e(rsa)), BN_free),
        modulus(RSA_size(rsa)) {
    if (n == nullptr || e == nullptr) throw std::bad_alloc();
    BN_bn2bin(n.get(), modulus.data());
    const QuietErrors quiet;
    if (const Owned<EVP_PKEY> copy = copy_key(rsa))
      attempt([&] { key = make_signing_key(copy.get()); });
  }

  // RSA_set0_key() can put another key in the same object.
  bool is_for(const RSA* rsa) const {
    return BN_cmp(n.get(), RSA_get0_n(rsa)) == 0 && BN_cmp(e.get(), RSA_get0_e(rsa)) == 0;
  }

  // Whether this is a signature's padding, and OpenSSL would find nothing wrong with the input.
  bool takes(std::span<const uint8_t> input, int padding) const {
    if (padding == RSA_PKCS1_PADDING)
      return input.size() + RSA_PKCS1_PADDING_SIZE <= modulus.size();
    return padding == RSA_NO_PADDING && input.size() == modulus.size() &&
           std::ranges::lexicographical_compare(input, modulus);
  }

  Owned<BIGNUM> n;
  Owned<BIGNUM> e;
  std::vector<uint8_t> modulus;
  std::shared_ptr<const SigningKey> key;  // null if it is too malformed to make
};

// Each RSA object has one from the start, since threads cannot safely add data to it later.
using KeySlot = std::atomic<const PreparedKey*>;

int slot_index() {
  static const int index = RSA_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return index;
}

KeySlot* slot_of(const RSA* rsa) {
  return static_cast<KeySlot*>(RSA_get_ex_data(rsa, slot_index()));
}

// Null if the key is OpenSSL's business alone.
const PreparedKey* prepared_key(const RSA* rsa) {
  KeySlot* slot = slot_of(rsa);
  if (slot == nullptr || RSA_get0_n(rsa) == nullptr || RSA_get0_e(rsa) == nullptr ||
      RSA_get0_d(rsa) == nullptr) {
    return nullptr;
  }
  const PreparedKey* known = slot->load(std::memory_order_acquire);
  if (known == nullptr) {
    auto fresh = std::make_unique<const PreparedKey>(rsa);
    if (slot->compare_exchange_strong(known, fresh.get())) known = fresh.release();
  }
  return known->key != nullptr && known->is_for(rsa) ? known : nullptr;
}

int sign(int size, const uint8_t* input, uint8_t* signature, RSA* rsa, int padding) {
  const auto with_openssl = [&] {
    return RSA_meth_get_priv_enc(RSA_PKCS1_OpenSSL())(size, input, signature, rsa, padding);
  };
  if (OpenSslScope::is_open() || size < 0 || !settings().signs(SignatureFamily::rsa))
    return with_openssl();
  const PreparedKey* prepared = prepared_key(rsa);
  if (prepared == nullptr || !prepared->takes({input, static_cast<size_t>(size)}, padding))
    return with_openssl();

  const int signature_size = static_cast<int>(prepared->modulus.size());
  const auto pad = [&] {
    EncodedMessage message{SecretBytes(signature_size), {}};
    (padding == RSA_NO_PADDING ? RSA_padding_add_none : RSA_padding_add_PKCS1_type_1)(
        message.input.data(), signature_size, input, size);
    return message;
  };
  const auto succeeds_with_openssl = [&] { return with_openssl() > 0; };
  return sign_routed(prepared->key, signature, succeeds_with_openssl, pad) ? signature_size : -1;
}

int private_encrypt(int size, const uint8_t* input, uint8_t* signature, RSA* rsa, int padding) {
  return catching([&] { return sign(size, input, signature, rsa, padding); },
                  [](gpucrypt_status, const char* cause) {
                    ERR_raise_data(ERR_LIB_RSA, ERR_R_OPERATION_FAIL, "gpucrypt: %s", cause);
                    return -1;
                  });
}

int init(RSA* rsa) {
  auto* slot = new (std::nothrow) KeySlot(nullptr);
  if (slot == nullptr || RSA_set_ex_data(rsa, slot_index(), slot) != 1) {
    delete slot;
    return 0;
  }
  return RSA_meth_get_init(RSA_PKCS1_OpenSSL())(rsa);
}

int finish(RSA* rsa) {
  if (const KeySlot* slot = slot_of(rsa)) {
    RSA_set_ex_data(rsa, slot_index(), nullptr);
    delete slot->load();
    delete slot;
  }
  return RSA_meth_get_finish(RSA_PKCS1_OpenSSL())(rsa);
}

}  // namespace

const RSA_METHOD* rsa_method() {
  static const RSA_METHOD* const method = [] {
    Owned<RSA_METHOD> made(RSA_meth_dup(RSA_PKCS1_OpenSSL()), RSA_meth_free);
    if (made == nullptr || slot_index() < 0 || RSA_meth_set1_name(made.get(), "gpucrypt RSA") != 1)
      throw std::bad_alloc();
    RSA_meth_set_priv_enc(made.get(), private_encrypt);
    RSA_meth_set_init(made.get(), init);
    RSA_meth_set_finish(made.get(), finish);
    return made.release();
  }();
  return method;
}

}  // namespace gpucrypt
