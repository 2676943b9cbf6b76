#include "src/crypto/signature/rsa/sample_key.h"

#include <openssl/evp.h>
#include <openssl/rsa.h>

#include "src/base/rsa_numbers.h"
#include "src/crypto/cpu/implementation.h"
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
  return key_from_primes(private_library(), primes[0].get(), primes[1].get(), exponent.get());
}

}  // namespace gpucrypt::rsa
