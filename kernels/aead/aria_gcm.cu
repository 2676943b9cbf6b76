#include "kernels/aead/catalog.h"
#include "kernels/aead/gcm_pages.h"
#include "kernels/ciphers/aria.h"
#include "kernels/ciphers/catalog.h"

namespace gpucrypt::kernels {

template <unsigned Threads>
using AriaWith = DeviceCipher<AriaRounds, WordTables<4>, Threads>;

GPUCRYPT_KERNEL(aria_gcm_bulk_compact, CompactGcmBulk<AriaWith<512>>);
GPUCRYPT_KERNEL_OR(aria_gcm_bulk, &aria_gcm_bulk_compact,
                   GcmBulk<AriaWith<1024>, Alignment::aligned>);
GPUCRYPT_KERNEL_OR(aria_gcm_bulk_misaligned, &aria_gcm_bulk_compact,
                   GcmBulk<AriaWith<512>, Alignment::any>);
GPUCRYPT_KERNEL(aria_gcm_batch, AeadBatch<GcmScheme<AriaWith<256>>>);
GPUCRYPT_KERNEL(aria_gcm_pages_compact, CompactGcmPages<AriaWith<256>>);
GPUCRYPT_KERNEL_OR(aria_gcm_pages, &aria_gcm_pages_compact,
                   GcmPages<AriaWith<256>, Alignment::any>);

#ifndef __CUDACC__
constexpr Aead aria_gcm = {
    .cipher = &aria,
    .expands_keys = false,
    .bulk = &aria_gcm_bulk,
    .misaligned_bulk = &aria_gcm_bulk_misaligned,
    .end = &ghash_end,
    .batch = &aria_gcm_batch,
    .pages = &aria_gcm_pages,
    .misaligned_pages = &aria_gcm_pages,
};
#endif

}  // namespace gpucrypt::kernels
