// The files under a folder. No symbolic link is followed, even one that appears meanwhile.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/descriptor.h"

namespace gpucrypt::cli {

// Paths within it are relative, and a folder's is empty or ends in a slash.
class RootFolder {
 public:
  explicit RootFolder(const std::string& path);

  // Each throws a std::system_error that names no file.
  Descriptor open_folder(const std::string& path) const;
  Descriptor open_regular_file(const std::string& path) const;
  void make_folder(const std::string& path, mode_t mode) const;
  void sync_folder(const std::string& path) const;

  // As the user would write it.
  std::string full_path(const std::string& path) const { return prefix_ + path; }
  bool is_same_folder(int other) const;

 private:
  std::string prefix_;
  Descriptor root_;
};

struct FolderTree {
  struct Folder {
    std::string path;
    mode_t mode;
  };

  struct File {
    std::string path;
    uint64_t size;
  };

  // Warns of each link or special file, and of what cannot be read. Leaves out `excluded`.
  explicit FolderTree(const RootFolder& root, const RootFolder* excluded = nullptr);

  std::vector<Folder> folders;  // each after its parent
  std::vector<File> files;      // sorted by path
  size_t failures = 0;

 private:
  void list(const RootFolder& root, const std::string& path, const RootFolder* excluded,
            std::vector<std::string>& unlisted);
};

// "a/b/" and "c" of "a/b/c".
inline std::string folder_part(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}
inline std::string name_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace gpucrypt::cli
