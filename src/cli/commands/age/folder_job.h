// --recursive: a command's work on each file of a folder, with many files in flight.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "src/cli/io/copy_stream.h"
#include "src/cli/io/output_file.h"

namespace gpucrypt::cli {

inline constexpr std::string_view age_suffix = ".age";

inline bool has_age_suffix(std::string_view name) {
  return name.size() > age_suffix.size() && name.ends_with(age_suffix);
}

struct FolderJob {
  std::string input;
  std::optional<std::string> output;  // none: beside each file
  std::vector<std::string> key_files;
  unsigned output_flags;
  bool uses_passphrase;

  // The name of a file's output; nothing for a file that is not this job's.
  std::function<std::optional<std::string>(const std::string& name)> output_name;
  // On any thread. The output is committed afterwards.
  std::function<void(InputFile&, OutputFile&, Progress&, Overlap)> convert;
};

// Goes on after a file fails, and lists those that did at the end. Returns whether none did.
bool run_folder_job(const FolderJob& job);

}  // namespace gpucrypt::cli
