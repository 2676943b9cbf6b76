// Every cipher that has kernels.
#pragma once

#include "kernels/modes/block_cipher.h"

namespace gpucrypt::kernels {

extern const BlockCipher aes;
extern const BlockCipher aria;
extern const BlockCipher blowfish;
extern const BlockCipher camellia;
extern const BlockCipher cast5;
extern const BlockCipher des;
extern const BlockCipher idea;
extern const BlockCipher seed;
extern const BlockCipher sm4;
extern const BlockCipher triple_des;

}  // namespace gpucrypt::kernels
