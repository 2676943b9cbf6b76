#include "kernels/hashes/sha2.h"
#include "kernels/signatures/slh_dsa/catalog.h"
#include "kernels/signatures/slh_dsa/stage_kernel.h"

namespace gpucrypt::kernels {

// Along a chain, the first five words of the address stay the same.
using ChainSha256 = MerkleDamgard<Sha2Compression<Sha256Words, 5>>;

template <unsigned NodeWords, class ForNodes>
using SlhDsaSha2 = slh_dsa::StageKernel<slh_dsa::Suite<NodeWords, Sha256, ForNodes, ChainSha256>>;

GPUCRYPT_KERNEL(slh_dsa_sha2_128, SlhDsaSha2<4, Sha256>);
GPUCRYPT_KERNEL(slh_dsa_sha2_192, SlhDsaSha2<6, Sha512>);
GPUCRYPT_KERNEL(slh_dsa_sha2_256, SlhDsaSha2<8, Sha512>);

}  // namespace gpucrypt::kernels
