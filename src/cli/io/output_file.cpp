#include "src/cli/io/output_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include <array>
#include <climits>
#include <csignal>

#include "src/cli/support/failure.h"
#include "src/cli/support/hex.h"

namespace gpucrypt::cli {
namespace {

constexpr int most_links = 40;
constexpr int pipe_size = 1 << 20;

std::atomic<const char*> path_to_remove = nullptr;

void remove_and_reraise(int signal) {
  if (const char* path = path_to_remove) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_on_fatal_signal(const char* path) {
  path_to_remove = path;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGABRT}) {
    // What nohup or the shell set to be ignored stays so.
    if (std::signal(signal, remove_and_reraise) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// With its final slash, or empty.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Where a chain of links ends, be there a file or not. Nothing for the likes of /dev/stdout,
// which name an open file and not a place in a folder.
std::optional<std::string> follow_links(std::string path) {
  std::array<char, PATH_MAX> link{};
  for (int step = 0; step < most_links; ++step) {
    const ssize_t size = readlink(path.c_str(), link.data(), link.size());
    if (size <= 0) break;
    struct statfs system {};
    if (statfs((folder_of(path) + ".").c_str(), &system) == 0 &&
        system.f_type == PROC_SUPER_MAGIC) {
      return std::nullopt;
    }
    path = (link[0] == '/' ? "" : folder_of(path)) + std::string(link.data(), size);
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const InputFile* input, OutputKind kind)
    : name_(path == "-" ? "standard output" : path), kind_(kind) {
  if (path.empty()) fail("the output's name is empty");
  struct stat there {};
  const bool exists =
      (path == "-" ? fstat(STDOUT_FILENO, &there) : stat(path.c_str(), &there)) == 0;
  if (!exists && errno != ENOENT) fail_with_errno(name_);
  if (exists && input != nullptr && input->is_same_file(there)) {
    fail("{} is also the input: write to another file", name_);
  }

  const bool regular = !exists || S_ISREG(there.st_mode);
  if (const auto target = follow_links(path); target && regular && path != "-") {
    if (exists && kind == OutputKind::key) fail("{} exists, and a key replaces no file", name_);
    if (exists && access(path.c_str(), W_OK) != 0) fail_with_errno(name_);
    target_ = *target;
    create_temporary(exists ? &there : nullptr);
    return;
  }
  const int flags = O_WRONLY | O_CLOEXEC | (regular ? O_APPEND : 0);
  if (!file_.adopt(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), flags))) {
    fail_with_errno(name_);
  }
  if (S_ISFIFO(there.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, pipe_size);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  path_to_remove = nullptr;
}

void OutputFile::create_temporary(const struct stat* replaced) {
  std::array<uint8_t, 8> unique{};
  if (getentropy(unique.data(), unique.size()) != 0) fail_with_errno("getentropy");
  temporary_ = folder_of(target_) + ".gpucrypt-" + to_hex(unique);
  remove_on_fatal_signal(temporary_.c_str());
  const mode_t mode = kind_ == OutputKind::key || replaced != nullptr ? 0600 : 0666;
  if (!file_.adopt(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode))) {
    path_to_remove = nullptr;
    fail_with_errno(name_);
  }
  if (replaced != nullptr) {
    // The old group's rights are not for another group.
    const bool same_group = fchown(file_.get(), replaced->st_uid, replaced->st_gid) == 0 ||
                            fchown(file_.get(), -1, replaced->st_gid) == 0;
    fchmod(file_.get(), replaced->st_mode & (same_group ? 0777 : 0707));
  }
}

void OutputFile::write(ConstBytes data) {
  while (!data.empty()) {
    const ssize_t size = ::write(file_.get(), data.data(), data.size());
    if (size >= 0) {
      data = data.subspan(size);
    } else if (errno == EAGAIN) {
      pollfd wanted{file_.get(), POLLOUT, 0};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      fail_with_errno(name_);
    }
  }
}

void OutputFile::commit() {
  // A key cannot be made again, so it must be on the disk before anything is sealed to it.
  if (kind_ == OutputKind::key && !temporary_.empty() && fsync(file_.get()) != 0) {
    fail_with_errno(name_);
  }
  if (!file_.close()) fail_with_errno(name_);
  if (temporary_.empty()) return;
  // Unlike rename(), link() fails if a file has appeared meanwhile. Some file systems lack it.
  if (kind_ == OutputKind::key) {
    if (link(temporary_.c_str(), target_.c_str()) == 0) return;
    if (errno == EEXIST) fail_with_errno(name_);
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(name_);
}

}  // namespace gpucrypt::cli
