// An RSA key's numbers, and the form in which the kernels take them.
#pragma once

#include "kernels/signatures/rsa/rsa.h"
#include "src/base/rsa_numbers.h"

namespace gpucrypt::rsa {

struct Numbers {
  // Each that the key lacks is null.
  explicit Numbers(const EVP_PKEY* key);

  // Null unless the key has two primes of one size, its CRT values, and a size that has kernels.
  const kernels::rsa::KeySize* kernels() const;

  void fill(kernels::rsa::KeyRecord& record, unsigned radix_bits) const;

  Number modulus;
  Number public_exponent;
  Number private_exponent;
  Number primes[2];
  Number exponents[2];
  Number coefficient;  // 1 / primes[1], modulo primes[0]
  Number third_prime;
};

}  // namespace gpucrypt::rsa
