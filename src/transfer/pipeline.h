// Runs a work's tasks through the slot pool, so that copying in, kernels and copying out overlap.
#pragma once

#include "src/transfer/plan.h"

namespace gpucrypt::transfer {

// Returns how much of the payload the CPU did after a fault. When this throws, nothing is running
// any more, and the output may be partly written.
size_t run_on_gpus(Resources& resources, Work& work, const RunOptions& options);

// Host memory only.
void run_on_cpu(Work& work, unsigned threads);

}  // namespace gpucrypt::transfer
