// Adds up what the devices do, and says as much of it as the settings ask for.
#pragma once

#include "src/transfer/devices/gpu.h"

namespace gpucrypt {

struct DeviceTotals {
  std::string device = "none";
  std::string transfer = "none";
  uint64_t launches = 0;
  uint64_t faults = 0;
  double upload_ms = 0;
  double kernel_ms = 0;
  double download_ms = 0;
};

transfer::Observer& monitor();
DeviceTotals device_totals();

// The size of a chunk: BUFFER_SIZE, unless MEMORY_LIMIT leaves too few slots of that size.
size_t effective_buffer_size();

}  // namespace gpucrypt
