#include "kernels/aead/catalog.h"
#include "kernels/aead/gcm_pages.h"
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/sm4.h"

namespace gpucrypt::kernels {

template <unsigned Threads>
using Sm4With = DeviceCipher<Sm4Rounds, WordTables<4>, Threads>;

GPUCRYPT_KERNEL(sm4_gcm_bulk_compact, CompactGcmBulk<Sm4With<512>>);
GPUCRYPT_KERNEL_OR(sm4_gcm_bulk, &sm4_gcm_bulk_compact, GcmBulk<Sm4With<1024>, Alignment::aligned>);
GPUCRYPT_KERNEL_OR(sm4_gcm_bulk_misaligned, &sm4_gcm_bulk_compact,
                   GcmBulk<Sm4With<512>, Alignment::any>);
GPUCRYPT_KERNEL(sm4_gcm_batch, AeadBatch<GcmScheme<Sm4With<256>>>);
GPUCRYPT_KERNEL(sm4_gcm_pages_compact, CompactGcmPages<Sm4With<256>>);
GPUCRYPT_KERNEL_OR(sm4_gcm_pages, &sm4_gcm_pages_compact, GcmPages<Sm4With<256>, Alignment::any>);

#ifndef __CUDACC__
constexpr Aead sm4_gcm = {
    .cipher = &sm4,
    .expands_keys = false,
    .bulk = &sm4_gcm_bulk,
    .misaligned_bulk = &sm4_gcm_bulk_misaligned,
    .end = &ghash_end,
    .batch = &sm4_gcm_batch,
    .pages = &sm4_gcm_pages,
    .misaligned_pages = &sm4_gcm_pages,
};
#endif

}  // namespace gpucrypt::kernels
