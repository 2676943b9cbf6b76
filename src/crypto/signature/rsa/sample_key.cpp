#include "src/crypto/signature/rsa/sample_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/rsa/numbers.h"
#include "src/transfer/self_test.h"

namespace gpucrypt::rsa {

Owned<EVP_PKEY> sample_key(unsigned bits) {
  // For each size, how far the next prime lies above each half of the sample bytes.
  constexpr unsigned distances[][2] = {{583, 231}, {1117, 440}, {719, 808}};
  std::vector<uint8_t> bytes = transfer::sample_bytes(bits / 8);
  const Number primes[] = {new_number(), new_number()};
  for (size_t side = 0; side < 2; ++side) {
    uint8_t* half = &bytes[side * bits / 16];
    half[0] |= 0xc0;
    if (BN_bin2bn(half, static_cast<int>(bits / 16), primes[side].get()) == nullptr) {
      throw std::bad_alloc();
    }
    check_openssl(BN_add_word(primes[side].get(), distances[bits / 1024 - 2][side]));
  }
  const Number exponent = new_number();
  check_openssl(BN_set_word(exponent.get(), RSA_F4));
  return key_from_primes(primes[0].get(), primes[1].get(), exponent.get());
}

Owned<EVP_PKEY> key_from_primes(const BIGNUM* p, const BIGNUM* q, const BIGNUM* exponent) {
  const Owned<BN_CTX> scratch(BN_CTX_new_ex(private_library()), BN_CTX_free);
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
  return key_from_params(params.get());
}

}  // namespace gpucrypt::rsa
