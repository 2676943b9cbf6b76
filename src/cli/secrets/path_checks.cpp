#include "src/cli/secrets/path_checks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <set>
#include <utility>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

using FileId = std::pair<dev_t, ino_t>;

FileId id_of(const struct stat& file) { return {file.st_dev, file.st_ino}; }

// The path "-" is standard input.
std::optional<struct stat> status_of(const std::string& path) {
  struct stat file {};
  if ((path == "-" ? fstat(STDIN_FILENO, &file) : stat(path.c_str(), &file)) != 0) return {};
  return file;
}

}  // namespace

void refuse_shared_stream(const std::string& input, const std::vector<std::string>& key_files) {
  std::set<FileId> streams;
  const auto claim = [&](const std::string& path) {
    const auto file = status_of(path);
    // A file that is opened by name is read from its start each time.
    if (!file || (path != "-" && !S_ISFIFO(file->st_mode))) return;
    if (!streams.insert(id_of(*file)).second) {
      fail("{} can hold the data or one file of keys, not both",
           path == "-" ? "standard input" : path);
    }
  };
  claim(input);
  for (const std::string& path : key_files) claim(path);
}

void refuse_to_replace_keys(const std::string& output, const std::vector<std::string>& key_files) {
  if (output == "-") return;
  const auto there = status_of(output);
  if (!there || !S_ISREG(there->st_mode)) return;
  for (const std::string& path : key_files) {
    if (const auto key = status_of(path); key && id_of(*key) == id_of(*there)) {
      fail("{} is also a file of keys: write to another file", output);
    }
  }
}

}  // namespace gpucrypt::cli
