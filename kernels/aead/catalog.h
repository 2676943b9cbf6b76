// ChaCha20, and every AEAD that has kernels.
#pragma once

#include "kernels/aead/aead.h"

namespace gpucrypt::kernels {

// Takes CipherParams: the key in the schedule's first 8 words, OpenSSL's 16-byte IV, and a skip of
// 0 to 63. A thread does 64 bytes at a time.
extern const Kernel chacha20;

extern const Aead chacha20_poly1305;
extern const Aead aes_gcm;
extern const Aead aria_gcm;
extern const Aead sm4_gcm;

}  // namespace gpucrypt::kernels
