// What the engine and the provider both do for a cipher without authentication.
#pragma once

#include <algorithm>

#include "src/openssl/buffers.h"

namespace gpucrypt {

// EVP makes random keys for these.
bool is_des(const Algorithm& algorithm);

// OpenSSL ignores what a key of any length has beyond the longest.
inline size_t used_key_size(const Algorithm& algorithm, size_t size) {
  return algorithm.longest_key == 0 ? size : std::min(size, algorithm.longest_key);
}

// Updates a CipherStream or a PaddedCipher, with the buffers located if that is worth it.
template <class Cipher>
void update_cipher(Cipher& cipher, const Input& in, const Output& out) {
  if (!cipher.may_use_device(out.size)) return cipher.update(in, out);
  const Output to = located(out);
  cipher.update(in.data == out.data && in.size == out.size ? Input(to) : located(in), to);
}

}  // namespace gpucrypt
