#include "src/openssl/random.h"

#include <openssl/evp.h>
#include <openssl/proverr.h>
#include <openssl/rand.h>

#include <bit>

#include "src/base/quiet_errors.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/cpu/refusal.h"

namespace gpucrypt {
namespace {

bool has_generators(OSSL_LIB_CTX* library) {
  bool found = false;
  EVP_RAND_do_all_provided(
      library, [](EVP_RAND* /*generator*/, void* flag) { *static_cast<bool*>(flag) = true; },
      &found);
  return found;
}

// A library context with gpucrypt as its only provider has no generator to choose from. Any other
// failure of the program's generator stands.
bool draw(decltype(RAND_bytes_ex)* generate, OSSL_LIB_CTX* library, uint8_t* out, size_t size) {
  const QuietErrors quiet;
  return generate(library, out, size, 0) == 1 ||
         (!has_generators(library) && generate(private_library(), out, size, 0) == 1);
}

}  // namespace

void random_bytes(OSSL_LIB_CTX* library, uint8_t* out, size_t size) {
  if (!draw(RAND_bytes_ex, library, out, size))
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_INTERNAL, "the random generator failed");
}

void random_secret_bytes(OSSL_LIB_CTX* library, uint8_t* out, size_t size) {
  if (!draw(RAND_priv_bytes_ex, library, out, size))
    refuse(PROV_R_FAILED_TO_GENERATE_KEY, GPUCRYPT_ERROR_INTERNAL, "the random generator failed");
}

void make_des_key(OSSL_LIB_CTX* library, const Algorithm& algorithm, uint8_t* key) {
  random_secret_bytes(library, key, algorithm.key_size);
  for (size_t i = 0; i < algorithm.key_size; ++i) key[i] ^= ~std::popcount(key[i]) & 1;
}

}  // namespace gpucrypt
