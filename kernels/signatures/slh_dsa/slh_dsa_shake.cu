#include "kernels/hashes/sha3.h"
#include "kernels/signatures/slh_dsa/catalog.h"
#include "kernels/signatures/slh_dsa/stage_kernel.h"

namespace gpucrypt::kernels {

template <unsigned NodeWords>
using SlhDsaShake = slh_dsa::StageKernel<slh_dsa::Suite<NodeWords, Shake<256>>>;

GPUCRYPT_KERNEL(slh_dsa_shake_128, SlhDsaShake<4>);
GPUCRYPT_KERNEL(slh_dsa_shake_192, SlhDsaShake<6>);
GPUCRYPT_KERNEL(slh_dsa_shake_256, SlhDsaShake<8>);

}  // namespace gpucrypt::kernels
