// Every cipher that has kernels.
#pragma once

#include "kernels/block_cipher.h"

namespace gpucrypt::kernels {

extern const BlockCipher aes;

}  // namespace gpucrypt::kernels
