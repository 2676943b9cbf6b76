// Runs a work's tasks through the slot pool, so that copying in, kernels and copying out overlap.
#pragma once

#include "src/transfer/devices/device_set.h"
#include "src/transfer/work.h"

namespace gpucrypt::transfer {

struct RunOptions {
  Order order;
  unsigned threads = 1;
  bool cpu_may_take_over = true;
};

// Returns how much of the payload the CPU did after a fault. When this throws, nothing is running
// any more, and the output may be partly written.
size_t run_on_gpus(DeviceSet& devices, Work& work, const RunOptions& options);

// Host memory only.
void run_on_cpu(Work& work, unsigned threads);

// Throws a Fault unless the work's kernel has given its known answer on this device.
void self_test(DeviceSet& devices, Gpu& gpu, const Work& work);

}  // namespace gpucrypt::transfer
