#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels {

// This warp's number in the grid. Neighbours are in different blocks, so that work too short for
// every warp is still spread over all the SMs.
GPUCRYPT_FN uint32_t interleaved_warp() { return warp_index() * block_count() + block_index(); }

}  // namespace gpucrypt::kernels
