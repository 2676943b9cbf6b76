#include "kernels/hashes/sha3.h"

#include "kernels/hashes/batch.h"
#include "kernels/hashes/catalog.h"
#include "kernels/hashes/on_host.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(sha3_224_rows, HashRows<Sha3<28>>);
GPUCRYPT_KERNEL(sha3_256_rows, HashRows<Sha3<32>>);
GPUCRYPT_KERNEL(sha3_384_rows, HashRows<Sha3<48>>);
GPUCRYPT_KERNEL(sha3_512_rows, HashRows<Sha3<64>>);
GPUCRYPT_KERNEL(shake128_rows, HashRows<Shake<128>>);
GPUCRYPT_KERNEL(shake256_rows, HashRows<Shake<256>>);

#ifndef __CUDACC__
constexpr HashFunction sha3_224 = describe_hash<Sha3<28>>(sha3_224_rows, 28, {});
constexpr HashFunction sha3_256 = describe_hash<Sha3<32>>(sha3_256_rows, 32, {});
constexpr HashFunction sha3_384 = describe_hash<Sha3<48>>(sha3_384_rows, 48, {});
constexpr HashFunction sha3_512 = describe_hash<Sha3<64>>(sha3_512_rows, 64, {});

// Unless a length is asked for, SHAKE gives the least that has its full strength.
constexpr HashFunction shake128 = describe_hash<Shake<128>>(shake128_rows, 32, {});
constexpr HashFunction shake256 = describe_hash<Shake<256>>(shake256_rows, 64, {});
#endif

}  // namespace gpucrypt::kernels
