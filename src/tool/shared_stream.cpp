#include "src/tool/shared_stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <utility>

#include "src/tool/failure.h"

namespace gpucrypt::tool {

void refuse_shared_stream(const std::string& input, const std::vector<std::string>& key_files) {
  std::set<std::pair<dev_t, ino_t>> streams;
  const auto claim = [&](const std::string& path) {
    struct stat file {};
    if ((path == "-" ? fstat(STDIN_FILENO, &file) : stat(path.c_str(), &file)) != 0) return;
    // A file that is opened by name is read from its start each time.
    if (path != "-" && !S_ISFIFO(file.st_mode)) return;
    if (!streams.emplace(file.st_dev, file.st_ino).second) {
      fail((path == "-" ? "standard input" : path) +
           " can hold the data or one file of keys, not both");
    }
  };
  claim(input);
  for (const std::string& path : key_files) claim(path);
}

}  // namespace gpucrypt::tool
