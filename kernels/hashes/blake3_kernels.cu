#include "kernels/hashes/blake3.h"

#include "kernels/hashes/batch.h"
#include "kernels/hashes/blake3_pages.h"
#include "kernels/hashes/catalog.h"
#include "kernels/hashes/on_host.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(blake3_rows, HashRows<Blake3Serial>);
GPUCRYPT_KERNEL(blake3_tiles, Blake3Tiles);
GPUCRYPT_KERNEL(blake3_groups, Blake3Groups);
GPUCRYPT_KERNEL(blake3_pages, Blake3Pages);

#ifndef __CUDACC__
constexpr HashFunction blake3 =
    describe_hash<Blake3Serial>(blake3_rows, 32, blake3_iv(), Blake3Serial::max_size);
constexpr Blake3Mode blake3_plain = {blake3_iv(), 0};
constexpr Blake3Kernels blake3_kernels = {blake3_tiles, blake3_groups};
#endif

}  // namespace gpucrypt::kernels
