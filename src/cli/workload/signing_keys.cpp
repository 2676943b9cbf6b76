#include "src/cli/workload/signing_keys.h"

#include <openssl/evp.h>
#include <openssl/rsa.h>

#include "src/base/quiet_errors.h"
#include "src/base/rsa_numbers.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

Owned<EVP_PKEY_CTX> context_for(const std::string& algorithm) {
  const char* type = rsa_bits(algorithm) != 0 ? "RSA" : algorithm.c_str();
  return {EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr), EVP_PKEY_CTX_free};
}

}  // namespace

std::vector<std::string> signature_algorithms() {
  std::vector<std::string> names = {"rsa-2048", "rsa-3072", "rsa-4096"};
  const QuietErrors quiet;
  for (const char* hash : {"sha2", "shake"}) {
    for (const char* set : {"128s", "128f", "192s", "192f", "256s", "256f"}) {
      std::string name = text("slh-dsa-{}-{}", hash, set);
      if (context_for(name) != nullptr) names.push_back(std::move(name));
    }
  }
  return names;
}

unsigned rsa_bits(const std::string& algorithm) {
  return algorithm.starts_with("rsa-") ? std::stoul(algorithm.substr(4)) : 0;
}

Owned<EVP_PKEY> generate_key(const std::string& algorithm) {
  const auto context = context_for(algorithm);
  const auto bits = static_cast<int>(rsa_bits(algorithm));
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_keygen_init(context.get()) != 1 ||
      (bits != 0 && EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), bits) != 1) ||
      EVP_PKEY_generate(context.get(), &key) != 1) {
    fail("OpenSSL could not make a key for {}", algorithm);
  }
  return {key, EVP_PKEY_free};
}

// The exponent for a prime p is d if e d = 2 (p - 1) + 1. So this starts from the d that it wants,
// and changes its last bits until p is prime.
Owned<EVP_PKEY> key_with_extreme_exponents(unsigned bits, bool ones) {
  using rsa::check_openssl;
  const rsa::Number exponent = rsa::new_number();
  check_openssl(BN_set_word(exponent.get(), ones ? 0x1ff : 0x180));
  check_openssl(BN_lshift(exponent.get(), exponent.get(), static_cast<int>(bits / 2 - 24)));
  check_openssl(ones ? BN_sub_word(exponent.get(), 1) : BN_add_word(exponent.get(), 1));
  const rsa::Number primes[] = {rsa::new_number(), rsa::new_number()};
  for (const rsa::Number& prime : primes) {
    do {
      check_openssl((ones ? BN_sub_word : BN_add_word)(exponent.get(), 2));
      check_openssl(BN_copy(prime.get(), exponent.get()) != nullptr ? 1 : 0);
      check_openssl(BN_mul_word(prime.get(), RSA_F4));
      check_openssl(BN_add_word(prime.get(), 1));
      check_openssl(BN_rshift1(prime.get(), prime.get()));
    } while (BN_check_prime(prime.get(), nullptr, nullptr) != 1);
  }
  check_openssl(BN_set_word(exponent.get(), RSA_F4));
  return rsa::key_from_primes(nullptr, primes[0].get(), primes[1].get(), exponent.get());
}

}  // namespace gpucrypt::cli
