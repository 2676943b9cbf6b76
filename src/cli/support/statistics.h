// What the library reports as JSON.
#pragma once

#include <gpucrypt.h>

#include <cstdint>
#include <string>

namespace gpucrypt::cli {

// The text from gpucrypt_describe() or gpucrypt_statistics().
std::string library_json(gpucrypt_status (*query)(char**));

struct Statistics {
  std::string device;
  std::string transfer;
  uint64_t gpu_bytes = 0;
  uint64_t cpu_bytes = 0;
  uint64_t launches = 0;
  uint64_t faults = 0;
  double kernel_ms = 0;
  uint64_t buffer_bytes = 0;
  uint64_t gpu_operations = 0;
};

Statistics read_statistics();

}  // namespace gpucrypt::cli
