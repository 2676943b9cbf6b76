// The `files` suite: age files to and from memory, each beside the same without cryptography.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/cli/bench/cases.h"

namespace gpucrypt::cli {

inline constexpr const char* files_suite = "files";

struct FileResult {
  std::string work;
  uint64_t size;
  std::string limit_work;
  // Medians.
  double seconds = 0;
  std::optional<double> limit_seconds = {};
  size_t samples = 0;
  double gpu_share = 0;
  uint64_t buffer_bytes = 0;
  uint64_t peak_resident_bytes = 0;
  std::string error = {};  // if this is not empty, there are no figures
};

struct FileBenchOptions {
  std::string ram_folder = "/dev/shm";
  std::optional<std::string> disk_folder;
  unsigned small_files = 10000;
};

// Takes the sizes and the places from `given`.
void measure_files(const FileBenchOptions& options, const Selection& given, bool has_device,
                   bool emulated, const std::function<void(const FileResult&)>& report);

}  // namespace gpucrypt::cli
