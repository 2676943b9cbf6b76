#include "kernels/hashes/sm3.h"

#include "kernels/hashes/batch.h"
#include "kernels/hashes/catalog.h"
#include "kernels/hashes/on_host.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(sm3_rows, HashRows<Sm3>);

#ifndef __CUDACC__
constexpr HashFunction sm3 = describe_hash<Sm3>(sm3_rows, 32,
                                                {{0x7380166f, 0x4914b2b9, 0x172442d7, 0xda8a0600,
                                                  0xa96f30bc, 0x163138aa, 0xe38dee4d, 0xb0fb0e4e}});
#endif

}  // namespace gpucrypt::kernels
