// Every hash that has kernels.
#pragma once

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels {

extern const HashFunction sha1;
extern const HashFunction sha224;
extern const HashFunction sha256;
extern const HashFunction sha384;
extern const HashFunction sha512;
extern const HashFunction sha512_224;
extern const HashFunction sha512_256;
extern const HashFunction sha3_224;
extern const HashFunction sha3_256;
extern const HashFunction sha3_384;
extern const HashFunction sha3_512;
extern const HashFunction shake128;
extern const HashFunction shake256;
extern const HashFunction sm3;
extern const HashFunction blake3;

}  // namespace gpucrypt::kernels
