// Each device has one primary context, which gpucrypt shares with the CUDA runtime and its users.
#pragma once

#include <vector>

#include "src/device/cuda/driver.h"

namespace gpucrypt::device::cuda {

// Starts the device's primary context if need be, and keeps it for good.
CUcontext retain_primary_context(int device);

// Those retained so far.
std::vector<CUcontext> retained_contexts();

// Null if nobody in the process has started it.
CUcontext running_primary_context(int device);

}  // namespace gpucrypt::device::cuda
