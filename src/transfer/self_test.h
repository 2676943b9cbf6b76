// Known-answer checks: a kernel is trusted on a device once it has matched the CPU there.
#pragma once

#include "src/transfer/resources.h"
#include "src/transfer/work.h"

namespace gpucrypt::transfer {

// Throws a Fault unless the work's kernel has given its known answer on this device.
void self_test(Resources& resources, Gpu& gpu, const Work& work);

// Fixed bytes with no pattern, for known answers.
std::vector<uint8_t> sample_bytes(size_t size);

}  // namespace gpucrypt::transfer
