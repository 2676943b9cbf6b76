// The library's settings, algorithms and statistics, as the commands need them.
#pragma once

#include <gpucrypt.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gpucrypt::cli {

void apply_setting(const std::string& name, const std::string& value);

// A setting as apply_setting() or else the environment gave it, trimmed and in lower case; empty
// if neither did. Unlike gpucrypt_describe(), this starts no device.
std::string given_setting(const std::string& name);

bool is_quiet();

// A warning that QUIET silences.
void caution(const std::string& text);

// Changes a setting until the end of a scope. An empty value changes nothing.
class SettingOverride {
 public:
  SettingOverride(const char* name, const std::string& value);
  SettingOverride(const SettingOverride&) = delete;
  SettingOverride& operator=(const SettingOverride&) = delete;
  ~SettingOverride();

 private:
  const char* name_;  // null if nothing was changed
};

// Fails, naming it, if the library has no such algorithm.
const gpucrypt_algorithm& algorithm_named(const std::string& name);

std::vector<const gpucrypt_algorithm*> all_algorithms();

// Whether each block of a cipher waits for the one before, which leaves a GPU nothing to do.
bool is_serial(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction);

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
};

Statistics read_statistics();

}  // namespace gpucrypt::cli
