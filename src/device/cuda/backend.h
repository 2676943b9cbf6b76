// Real GPUs. A build without CUDA has these functions too, and finds no device.
#pragma once

#include "src/device/cuda/inspector.h"
#include "src/device/device.h"

namespace gpucrypt::device::cuda {

bool is_built();

// Its devices report no more shared memory than this, so that tests can run the kernels meant
// for smaller cards.
std::unique_ptr<Backend> make_backend(size_t most_shared_memory);

}  // namespace gpucrypt::device::cuda
