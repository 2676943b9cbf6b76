#include "src/base/rsa_numbers.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include "src/base/error.h"

namespace gpucrypt::rsa {

Number new_number() {
  Number number(BN_secure_new(), BN_clear_free);
  if (number == nullptr) throw std::bad_alloc();
  BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

void check_openssl(int result) {
  if (result <= 0) fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL failed on an RSA key");
}

Owned<EVP_PKEY> key_from_params(OSSL_LIB_CTX* library, OSSL_PARAM* params) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(library, "RSA", nullptr),
                                    EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  check_openssl(EVP_PKEY_fromdata_init(context.get()));
  check_openssl(EVP_PKEY_fromdata(context.get(), &key, OSSL_KEYMGMT_SELECT_KEYPAIR, params));
  return {key, EVP_PKEY_free};
}

Owned<EVP_PKEY> key_from_primes(OSSL_LIB_CTX* library, const BIGNUM* p, const BIGNUM* q,
                                const BIGNUM* exponent) {
  const Owned<BN_CTX> scratch(BN_CTX_new_ex(library), BN_CTX_free);
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  if (scratch == nullptr || builder == nullptr) throw std::bad_alloc();
  std::vector<Number> numbers;
  const auto fresh = [&] { return numbers.emplace_back(new_number()).get(); };
  const auto product = [&](const BIGNUM* a, const BIGNUM* b) {
    BIGNUM* result = fresh();
    check_openssl(BN_mul(result, a, b, scratch.get()));
    return result;
  };
  const auto less_one = [&](const BIGNUM* a) {
    BIGNUM* result = fresh();
    check_openssl(BN_sub(result, a, BN_value_one()));
    return result;
  };
  const auto inverse = [&](const BIGNUM* a, const BIGNUM* modulus) {
    return BN_mod_inverse(fresh(), a, modulus, scratch.get());
  };
  const std::pair<const char*, const BIGNUM*> named[] = {
      {OSSL_PKEY_PARAM_RSA_N, product(p, q)},
      {OSSL_PKEY_PARAM_RSA_E, exponent},
      {OSSL_PKEY_PARAM_RSA_D, inverse(exponent, product(less_one(p), less_one(q)))},
      {OSSL_PKEY_PARAM_RSA_FACTOR1, p},
      {OSSL_PKEY_PARAM_RSA_FACTOR2, q},
      {OSSL_PKEY_PARAM_RSA_EXPONENT1, inverse(exponent, less_one(p))},
      {OSSL_PKEY_PARAM_RSA_EXPONENT2, inverse(exponent, less_one(q))},
      {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, inverse(q, p)}};
  for (const auto& [name, number] : named) {
    check_openssl(number != nullptr ? OSSL_PARAM_BLD_push_BN(builder.get(), name, number) : 0);
  }
  const Owned<OSSL_PARAM> params(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  return key_from_params(library, params.get());
}

}  // namespace gpucrypt::rsa
