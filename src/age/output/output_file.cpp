#include "src/age/output/output_file.h"

#include <fcntl.h>
#include <gpucrypt_age.h>
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "src/age/io/io_error.h"
#include "src/age/output/permissions.h"

namespace gpucrypt::age {
namespace {

constexpr int most_links = 40;
constexpr const char* own_descriptors = "/proc/self/fd";

bool is_in_proc(int folder) {
  struct statfs system {};
  return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool lists_own_descriptors(int folder) {
  struct stat given {};
  struct stat own {};
  return fstat(folder, &given) == 0 && stat(own_descriptors, &own) == 0 &&
         given.st_dev == own.st_dev && given.st_ino == own.st_ino;
}

// What a folder says when it is closed to us, or the file is a mount point or another's.
bool forbids_replacing(int number) {
  return number == EACCES || number == EPERM || number == EROFS || number == EBUSY ||
         number == EXDEV;
}

}  // namespace

OutputFile::OutputFile(int folder, const std::string& path, unsigned flags)
    : path_(path), flags_(flags) {
  if (path.empty()) fail(GPUCRYPT_ERROR_ARGUMENT, "the output's name is empty");
  if (struct stat there{};
      has(GPUCRYPT_OUTPUT_EXCLUSIVE) && fstatat(folder, path.c_str(), &there, 0) == 0) {
    fail_io(path_, EEXIST);
  }
  if (!find_target(folder, path)) {
    way_ = Way::through;
    if (!lists_own_descriptors(folder_.get())) {
      open_through(O_APPEND);
    } else if (!file_.adopt(fcntl(std::stoi(name_), F_DUPFD_CLOEXEC, 0))) {
      fail_io(path_);
    }
    return;
  }
  struct stat there {};
  if (fstatat(folder_.get(), name_.c_str(), &there, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != ENOENT || !create_in_folder(has(GPUCRYPT_OUTPUT_KEY) ? 0600 : 0666))
      fail_io(path_);
  } else if (has(GPUCRYPT_OUTPUT_EXCLUSIVE)) {
    fail_io(path_, EEXIST);
  } else if (S_ISREG(there.st_mode)) {
    prepare_replacement();
  } else if (has(GPUCRYPT_OUTPUT_NO_FOLLOW) || has(GPUCRYPT_OUTPUT_ATOMIC)) {
    throw IoError(EEXIST, text("{} exists, and is not a regular file", path_));
  } else {
    open_through(0);
  }
}

// Goes to where a chain of links ends, be there a file or not. False for the likes of /dev/stdout,
// which name an open file and not a place in a folder.
bool OutputFile::find_target(int folder, std::string path) {
  std::array<char, PATH_MAX> link{};
  for (int step = 0; step < most_links; ++step, folder = folder_.get()) {
    const size_t start = path.rfind('/') + 1;
    name_ = start == path.size() ? "." : path.substr(start);
    const std::string parent = path.substr(0, start) + ".";
    if (!folder_.adopt(openat(folder, parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)))
      fail_io(path_);
    if (has(GPUCRYPT_OUTPUT_NO_FOLLOW)) return true;
    const ssize_t size = readlinkat(folder_.get(), name_.c_str(), link.data(), link.size());
    if (size <= 0) return true;
    if (is_in_proc(folder_.get())) {
      if (has(GPUCRYPT_OUTPUT_ATOMIC))
        throw IoError(EINVAL, text("{} is not a file in a folder", path_));
      return false;
    }
    // The kernel may refuse to follow another user's link in a folder such as /tmp.
    if (struct stat end{}; fstatat(folder_.get(), name_.c_str(), &end, 0) != 0 && errno != ENOENT)
      fail_io(path_);
    path.assign(link.data(), size);
  }
  fail_io(path_, ELOOP);
}

void OutputFile::open_through(int flags) {
  way_ = Way::through;
  if (!file_.adopt(openat(folder_.get(), name_.c_str(), flags | O_WRONLY | O_CLOEXEC | O_NOCTTY))) {
    fail_io(path_);
  }
}

void OutputFile::prepare_replacement() {
  if (has(GPUCRYPT_OUTPUT_KEY))
    throw IoError(EEXIST, text("{} exists, and a key replaces no file", path_));
  if (faccessat(folder_.get(), name_.c_str(), W_OK, AT_EACCESS) != 0) fail_io(path_);
  if (!create_in_folder(0600)) {
    if (!forbids_replacing(errno) || has(GPUCRYPT_OUTPUT_ATOMIC)) fail_to_replace();
    return create_elsewhere();
  }
  constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  Descriptor old;
  if (old.adopt(openat(folder_.get(), name_.c_str(), O_RDONLY | flags)) ||
      old.adopt(openat(folder_.get(), name_.c_str(), O_WRONLY | flags))) {
    copy_permissions(old.get(), file_.get());
  }
}

bool OutputFile::create_in_folder(mode_t mode) {
  // A file without a name can be given one only through /proc.
  if (access(own_descriptors, X_OK) == 0 &&
      file_.adopt(openat(folder_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode))) {
    return true;
  }
  const Uninterrupted uninterrupted;
  const char* name = temporary_.emplace(folder_.get()).get();
  return file_.adopt(openat(folder_.get(), name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
}

void OutputFile::create_elsewhere() {
  way_ = Way::copy;
  temporary_.reset();
  const char* chosen = secure_getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  if (file_.adopt(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600))) return;
  const Uninterrupted uninterrupted;
  std::string name = folder + "/.gpucrypt-XXXXXX";
  if (!file_.adopt(mkostemp(name.data(), O_CLOEXEC))) {
    const int number = errno;
    fail_io(text("{}: its folder takes no temporary file, and nor does {}", path_, folder), number);
  }
  unlink(name.c_str());
}

void OutputFile::commit() {
  if (std::exchange(committed_, true)) fail(GPUCRYPT_ERROR_STATE, "{} was committed before", path_);
  if (way_ == Way::rename) {
    sync(file_.get());
    // Some file systems report a failed write only when a descriptor is closed.
    if (Descriptor copy; copy.adopt(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) && !copy.close())
      fail_io(path_);
    if (put_in_place()) return sync_folder();
    way_ = Way::copy;
  }
  if (way_ == Way::copy) copy_into_target();
  if (!file_.close()) fail_io(path_);
}

bool OutputFile::link_as(const char* name) const {
  return temporary_ ? linkat(folder_.get(), temporary_->get(), folder_.get(), name, 0) == 0
                    : linkat(AT_FDCWD, text("{}/{}", own_descriptors, file_.get()).c_str(),
                             folder_.get(), name, AT_SYMLINK_FOLLOW) == 0;
}

// False if the target can only be written to.
bool OutputFile::put_in_place() {
  const Uninterrupted uninterrupted;
  // Unlike a rename, a link fails if the name is taken. Some file systems have no links.
  const bool exclusive = has(GPUCRYPT_OUTPUT_KEY | GPUCRYPT_OUTPUT_EXCLUSIVE);
  if (!temporary_ || exclusive) {
    if (link_as(name_.c_str())) {
      temporary_.reset();
      return true;
    }
    if (errno == EEXIST ? exclusive : !temporary_) fail_io(path_);
  }
  std::optional<TemporaryName> brief;
  if (!temporary_ && !link_as(brief.emplace(folder_.get()).get())) fail_io(path_);
  const char* name = brief ? brief->get() : temporary_.value().get();
  const bool renamed = renameat(folder_.get(), name, folder_.get(), name_.c_str()) == 0;
  if (!renamed && (!forbids_replacing(errno) || has(GPUCRYPT_OUTPUT_ATOMIC))) fail_to_replace();
  temporary_.reset();
  return renamed;
}

void OutputFile::copy_into_target() const {
  struct stat result {};
  Descriptor target;
  if (fstat(file_.get(), &result) != 0 ||
      !target.adopt(openat(folder_.get(), name_.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC))) {
    fail_io(path_);
  }
  // A full disk shows here, before anything is overwritten.
  if (result.st_size != 0 && fallocate(target.get(), FALLOC_FL_KEEP_SIZE, 0, result.st_size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail_io(path_);
  }
  const Uninterrupted uninterrupted;
  for (off_t done = 0; done < result.st_size;) {
    if (sendfile(target.get(), file_.get(), &done, result.st_size - done) <= 0) fail_io(path_);
  }
  if (ftruncate(target.get(), result.st_size) != 0) fail_io(path_);
  sync(target.get());
  if (!target.close()) fail_io(path_);
}

void OutputFile::sync(int descriptor) const {
  // EINVAL is a file system that has nothing to sync.
  if (!has(GPUCRYPT_OUTPUT_NO_SYNC) && fsync(descriptor) != 0 && errno != EINVAL) fail_io(path_);
}

void OutputFile::sync_folder() const {
  if (has(GPUCRYPT_OUTPUT_NO_SYNC) || has(GPUCRYPT_OUTPUT_NO_FOLDER_SYNC)) return;
  Descriptor readable;
  if (readable.adopt(openat(folder_.get(), ".", O_RDONLY | O_CLOEXEC))) return sync(readable.get());
  // A folder that may be written but not read.
  if (syncfs(file_.get()) != 0) fail_io(path_);
}

void OutputFile::fail_to_replace() const {
  const int number = errno;
  fail_io(forbids_replacing(number) ? path_ + " cannot be replaced in one step" : path_, number);
}

}  // namespace gpucrypt::age
