#include "src/openssl/ciphers.h"

#include "kernels/ciphers/catalog.h"

namespace gpucrypt {

bool is_des(const Algorithm& algorithm) {
  return algorithm.cipher == &kernels::des || algorithm.cipher == &kernels::triple_des;
}

}  // namespace gpucrypt
