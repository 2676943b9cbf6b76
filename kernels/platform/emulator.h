// Runs kernels on the CPU, with a fiber for each thread of a block.
#pragma once

#include "kernels/platform/kernel.h"

namespace gpucrypt::kernels {

// Runs one of a grid's `blocks` blocks to its end on the calling thread. Returns false if its
// threads wait for each other for ever. Threads run as far ahead of each other as barriers allow,
// so a missing barrier gives a wrong result.
bool emulate_block(const Kernel& kernel, const void* params, unsigned block, unsigned blocks);

}  // namespace gpucrypt::kernels
