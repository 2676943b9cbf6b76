#include "kernels/hashes/sha1.h"

#include "kernels/hashes/batch.h"
#include "kernels/hashes/catalog.h"
#include "kernels/hashes/on_host.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(sha1_rows, HashRows<Sha1>);

#ifndef __CUDACC__
constexpr HashFunction sha1 = describe_hash<Sha1>(
    sha1_rows, 20, {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}});
#endif

}  // namespace gpucrypt::kernels
