#include "src/crypto/signature/rsa/numbers.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "src/base/error.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/cpu/implementation.h"

namespace gpucrypt::rsa {
namespace {

Number number_of(const EVP_PKEY* key, const char* name) {
  const QuietErrors quiet;
  Number number = new_number();
  BIGNUM* filled = number.get();
  if (EVP_PKEY_get_bn_param(key, name, &filled) != 1) number.reset();
  return number;
}

// A copy lacks the flag that makes OpenSSL take its slower, constant-time way.
Number public_number_of(const EVP_PKEY* key, const char* name) {
  Number number = number_of(key, name);
  if (number == nullptr) return number;
  number.reset(BN_dup(number.get()));
  if (number == nullptr) throw std::bad_alloc();
  return number;
}

void store(const BIGNUM* number, unsigned bits, uint32_t* words) {
  const int size = static_cast<int>(bits / 8);
  check_openssl(BN_bn2binpad(number, reinterpret_cast<uint8_t*>(words), size));
}

// `number` times 2^shift, modulo `modulus`.
void store_shifted(const BIGNUM* number, unsigned shift, const BIGNUM* modulus, uint32_t* words,
                   BN_CTX* scratch) {
  const Number shifted = new_number();
  const Number reduced = new_number();
  check_openssl(BN_lshift(shifted.get(), number, static_cast<int>(shift)));
  check_openssl(BN_nnmod(reduced.get(), shifted.get(), modulus, scratch));
  store(reduced.get(), BN_num_bits(modulus), words);
}

}  // namespace

Numbers::Numbers(const EVP_PKEY* key)
    : modulus(public_number_of(key, OSSL_PKEY_PARAM_RSA_N)),
      public_exponent(public_number_of(key, OSSL_PKEY_PARAM_RSA_E)),
      private_exponent(number_of(key, OSSL_PKEY_PARAM_RSA_D)),
      primes{number_of(key, OSSL_PKEY_PARAM_RSA_FACTOR1),
             number_of(key, OSSL_PKEY_PARAM_RSA_FACTOR2)},
      exponents{number_of(key, OSSL_PKEY_PARAM_RSA_EXPONENT1),
                number_of(key, OSSL_PKEY_PARAM_RSA_EXPONENT2)},
      coefficient(number_of(key, OSSL_PKEY_PARAM_RSA_COEFFICIENT1)),
      third_prime(number_of(key, OSSL_PKEY_PARAM_RSA_FACTOR3)) {}

const kernels::rsa::KeySize* Numbers::kernels() const {
  const auto is_odd_within = [](const Number& number, int least_bits, int most_bits) {
    return number != nullptr && BN_is_odd(number.get()) == 1 &&
           BN_num_bits(number.get()) >= least_bits && BN_num_bits(number.get()) <= most_bits;
  };
  if (coefficient == nullptr || third_prime != nullptr || !is_odd_within(public_exponent, 2, 64)) {
    return nullptr;
  }
  using namespace kernels::rsa;
  for (const KeySize* size : {&rsa_2048, &rsa_3072, &rsa_4096}) {
    const int half = static_cast<int>(size->bits / 2);
    const auto fits = [&](int side) {
      return is_odd_within(primes[side], half, half) && is_odd_within(exponents[side], 1, half);
    };
    if (is_odd_within(modulus, 2 * half, 2 * half) && fits(0) && fits(1)) return size;
  }
  return nullptr;
}

void Numbers::fill(kernels::rsa::KeyRecord& record, unsigned radix_bits) const {
  const Owned<BN_CTX> scratch(BN_CTX_secure_new_ex(private_library()), BN_CTX_free);
  if (scratch == nullptr) throw std::bad_alloc();
  const unsigned bits = BN_num_bits(modulus.get());
  store(modulus.get(), bits, record.modulus);
  for (unsigned i = 0; i < std::size(record.radix_powers); ++i) {
    store_shifted(BN_value_one(), 2 * (i + 1) * radix_bits, modulus.get(), record.radix_powers[i],
                  scratch.get());
  }
  record.public_exponent = BN_get_word(public_exponent.get());

  // The first prime's weight is the second prime times its inverse. The two weights add up to 1.
  const Number weight = new_number();
  check_openssl(BN_mul(weight.get(), primes[1].get(), coefficient.get(), scratch.get()));
  for (unsigned side = 0; side < 2; ++side) {
    auto& prime = record.primes[side];
    store(primes[side].get(), bits / 2, prime.value);
    for (unsigned i = 0; i < std::size(prime.radix_powers); ++i) {
      store_shifted(BN_value_one(), (i + 1) * radix_bits, primes[side].get(), prime.radix_powers[i],
                    scratch.get());
    }
    // The exponent is odd, so taking 1 from it clears its last bit.
    store(exponents[side].get(), bits / 2, prime.exponent);
    reinterpret_cast<uint8_t*>(prime.exponent)[bits / 16 - 1] &= 0xfe;
    store_shifted(weight.get(), 3 * radix_bits, modulus.get(), prime.weight, scratch.get());
    check_openssl(BN_sub(weight.get(), BN_value_one(), weight.get()));
  }
}

}  // namespace gpucrypt::rsa
