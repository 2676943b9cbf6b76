// SLH-DSA's kernels. Each takes StageParams, and serves the small and the fast parameter set.
#pragma once

#include "kernels/signatures/slh_dsa/pass.h"

namespace gpucrypt::kernels {

extern const Kernel slh_dsa_sha2_128;
extern const Kernel slh_dsa_sha2_192;
extern const Kernel slh_dsa_sha2_256;
extern const Kernel slh_dsa_shake_128;
extern const Kernel slh_dsa_shake_192;
extern const Kernel slh_dsa_shake_256;

}  // namespace gpucrypt::kernels
