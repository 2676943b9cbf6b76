#include "src/cli/io/folder_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

[[noreturn]] void fail_unnamed(int number = errno) {
  throw std::system_error(number, std::generic_category());
}

Descriptor open_in(int folder, const std::string& name, int flags) {
  Descriptor opened;
  if (!opened.adopt(openat(folder, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC))) fail_unnamed();
  return opened;
}

}  // namespace

RootFolder::RootFolder(const std::string& path) : prefix_(path.ends_with('/') ? path : path + '/') {
  if (!root_.adopt(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC))) fail_with_errno(path);
}

Descriptor RootFolder::open_folder(const std::string& path) const {
  Descriptor folder = open_in(root_.get(), ".", O_PATH);
  for (size_t start = 0, end = 0; (end = path.find('/', start)) != std::string::npos;
       start = end + 1) {
    folder = open_in(folder.get(), path.substr(start, end - start), O_PATH | O_DIRECTORY);
  }
  return folder;
}

Descriptor RootFolder::open_regular_file(const std::string& path) const {
  // A pipe that has taken its place must not make this wait.
  Descriptor file = open_in(open_folder(folder_part(path)).get(), name_part(path),
                            O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (struct stat status{}; fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    fail_unnamed(EINVAL);
  return file;
}

void RootFolder::make_folder(const std::string& path, mode_t mode) const {
  if (path.empty()) return;
  const std::string bare = path.substr(0, path.size() - 1);
  if (mkdirat(open_folder(folder_part(bare)).get(), name_part(bare).c_str(), mode) != 0 &&
      errno != EEXIST)
    fail_unnamed();
}

void RootFolder::sync_folder(const std::string& path) const {
  if (fsync(open_in(open_folder(path).get(), ".", O_RDONLY).get()) != 0 && errno != EINVAL)
    fail_unnamed();
}

bool RootFolder::is_same_folder(int other) const {
  struct stat ours {};
  struct stat theirs {};
  return fstat(root_.get(), &ours) == 0 && fstat(other, &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

FolderTree::FolderTree(const RootFolder& root, const RootFolder* excluded) {
  for (std::vector<std::string> unlisted = {""}; !unlisted.empty();) {
    const std::string path = std::move(unlisted.back());
    unlisted.pop_back();
    try {
      list(root, path, path.empty() ? nullptr : excluded, unlisted);
    } catch (const std::system_error& error) {
      warn_about_file(root.full_path(path), error.what());
      ++failures;
    }
  }
  std::ranges::sort(files, {}, &File::path);
}

void FolderTree::list(const RootFolder& root, const std::string& path, const RootFolder* excluded,
                      std::vector<std::string>& unlisted) {
  const Descriptor folder = open_in(root.open_folder(path).get(), ".", O_RDONLY);
  if (excluded != nullptr && excluded->is_same_folder(folder.get())) return;
  struct stat status {};
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(
      fdopendir(fcntl(folder.get(), F_DUPFD_CLOEXEC, 0)));
  if (listing == nullptr || fstat(folder.get(), &status) != 0) fail_unnamed();
  folders.push_back({path, status.st_mode & 0777});
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr && errno != 0) fail_unnamed();
    if (entry == nullptr) return;
    const std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      const std::string cause = std::generic_category().message(errno);
      warn_about_file(root.full_path(path + name), cause);
      ++failures;
    } else if (S_ISDIR(status.st_mode)) {
      unlisted.push_back(path + name + '/');
    } else if (S_ISREG(status.st_mode)) {
      files.push_back({path + name, static_cast<uint64_t>(status.st_size)});
    } else if (!is_quiet()) {
      warn_about_file(root.full_path(path + name), S_ISLNK(status.st_mode)
                                                       ? "passed over: it is a symbolic link"
                                                       : "passed over: it is not a regular file");
    }
  }
}

}  // namespace gpucrypt::cli
