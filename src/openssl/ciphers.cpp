#include "src/openssl/ciphers.h"

#include <openssl/evp.h>

#include "kernels/ciphers/catalog.h"

namespace gpucrypt {

unsigned evp_mode(const Algorithm& algorithm) {
  constexpr unsigned by_mode[] = {EVP_CIPH_ECB_MODE,      EVP_CIPH_CBC_MODE,
                                  EVP_CIPH_CFB_MODE,      EVP_CIPH_OFB_MODE,
                                  EVP_CIPH_CTR_MODE,      EVP_CIPH_XTS_MODE,
                                  EVP_CIPH_STREAM_CIPHER, EVP_CIPH_GCM_MODE,
                                  EVP_CIPH_STREAM_CIPHER, 0};
  return by_mode[static_cast<int>(algorithm.mode)];
}

bool is_des(const Algorithm& algorithm) {
  return algorithm.cipher == &kernels::des || algorithm.cipher == &kernels::triple_des;
}

}  // namespace gpucrypt
