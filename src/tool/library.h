// The library's settings and statistics, as the commands need them.
#pragma once

#include <gpucrypt.h>

#include <cstdint>
#include <string>

namespace gpucrypt::tool {

void apply_setting(const std::string& name, const std::string& value);

// A setting as apply_setting() or else the environment gave it, trimmed and in lower case; empty
// if neither did. Unlike gpucrypt_describe(), this starts no device.
std::string given_setting(const std::string& name);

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
};

Statistics read_statistics();

}  // namespace gpucrypt::tool
