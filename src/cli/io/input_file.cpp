#include "src/cli/io/input_file.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "src/base/spans.h"
#include "src/base/text_file.h"
#include "src/base/thread_pool.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t ahead_step = 16 << 10;
constexpr size_t piece_size = 512 << 10;
constexpr size_t least_parallel_size = 4 * piece_size;
constexpr size_t largest_utf16_file = 256 << 20;
constexpr int pipe_size = 1 << 20;
constexpr int interrupt_check_ms = 100;

class ShrunkFile final : public std::error_category {
 public:
  const char* name() const noexcept override { return "read"; }

  std::string message(int /*number*/) const override {
    return "the file shrank while it was being read";
  }
};

}  // namespace

std::error_code read_error(int number) {
  static const ShrunkFile shrunk;
  if (number == ENODATA) return {number, shrunk};
  return {number, std::generic_category()};
}

InputFile::InputFile(const std::string& path, unsigned threads)
    : name_(path == "-" ? "standard input" : path), threads_(threads) {
  adopt(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

InputFile::InputFile(int descriptor, std::string name, unsigned threads)
    : name_(std::move(name)), threads_(threads) {
  adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

void InputFile::adopt(int descriptor) {
  if (!file_.adopt(descriptor) || fstat(file_.get(), &status_) != 0) fail_with_errno(name_);
  if (S_ISDIR(status_.st_mode)) throw std::system_error(EISDIR, std::generic_category(), name_);
  if (S_ISFIFO(status_.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, pipe_size);
  if (S_ISREG(status_.st_mode)) {
    unread_ = std::max<off_t>(status_.st_size - lseek(file_.get(), 0, SEEK_CUR), 0);
  }
}

size_t InputFile::read(Bytes buffer) {
  size_t done = ahead().copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
  skip(done);
  done += read_in_parallel(buffer.subspan(done));
  while (done < buffer.size() && !ended_) done += read_once(buffer.subspan(done));
  return done;
}

size_t InputFile::read_some(Bytes buffer) {
  if (remaining() || ended_) return read(buffer);
  return ahead().empty() ? read_once(buffer)
                         : read(buffer.first(std::min(buffer.size(), ahead().size())));
}

std::optional<uint64_t> InputFile::remaining() const {
  if (!S_ISREG(status_.st_mode)) return std::nullopt;
  return unread_ + ahead().size();
}

std::string_view InputFile::peek(size_t size) {
  while (ahead().size() < size && read_ahead()) continue;
  return ahead().substr(0, size);
}

void InputFile::read_as_text() {
  // Asking for more than there is could wait on a terminal or a pipe, and no mark begins in ASCII.
  if (const std::string_view first = peek(1); first.empty() || as_bytes(first)[0] < 0x80) return;
  peek(3);
  if (is_utf16(ahead()) && peek(largest_utf16_file + 1).size() > largest_utf16_file) {
    fail("{} is in UTF-16 and larger than {}: save it as UTF-8", name_,
         rounded_size(largest_utf16_file));
  }
  ahead_ = decode_text(ahead());
  ahead_start_ = 0;
}

void InputFile::await_typing(std::string_view last_line) {
  if (!is_terminal()) return;
  while (read_ahead()) {
    ended_ = !last_line.empty() && trimmed(ahead()).ends_with(last_line);
  }
}

std::string_view InputFile::read_line(size_t limit) {
  size_t end = ahead().find('\n');
  while (end == std::string_view::npos && ahead().size() <= limit && read_ahead()) {
    end = ahead().find('\n');
  }
  const std::string_view line = ahead().substr(0, end == std::string_view::npos ? end : end + 1);
  if (line.size() > limit) fail("{}: a line is longer than {}", name_, rounded_size(limit));
  skip(line.size());
  return line;
}

bool InputFile::is_same_file(const struct stat& other) const {
  if (S_ISBLK(status_.st_mode)) return S_ISBLK(other.st_mode) && other.st_rdev == status_.st_rdev;
  return S_ISREG(status_.st_mode) && other.st_dev == status_.st_dev &&
         other.st_ino == status_.st_ino;
}

std::string_view InputFile::ahead() const { return as_text(ahead_).substr(ahead_start_); }

bool InputFile::read_ahead() {
  if (ended_) return false;
  ahead_.erase(ahead_.begin(), ahead_.begin() + std::exchange(ahead_start_, 0));
  const size_t kept = ahead_.size();
  ahead_.resize(kept + ahead_step);
  ahead_.resize(kept + read_once(Bytes(ahead_).subspan(kept)));
  return !ended_;
}

size_t InputFile::read_once(Bytes buffer) {
  for (;;) {
    if (interrupted_) throw std::system_error(ECANCELED, std::generic_category(), name_);
    pollfd wanted{file_.get(), POLLIN, 0};
    if (!S_ISREG(status_.st_mode) && poll(&wanted, 1, interrupt_check_ms) == 0) continue;
    const ssize_t size = ::read(file_.get(), buffer.data(), buffer.size());
    // Files in /sys end before their size without having changed.
    if (struct stat now{}; size == 0 && unread_ > 0 && fstat(file_.get(), &now) == 0 &&
                           now.st_size < status_.st_size) {
      throw std::system_error(read_error(ENODATA), name_);
    }
    if (size >= 0) {
      unread_ -= std::min<uint64_t>(unread_, size);
      ended_ = size == 0;
      return size;
    }
    if (errno != EINTR && errno != EAGAIN) fail_with_errno(name_);
  }
}

size_t InputFile::read_in_parallel(Bytes buffer) {
  const size_t size = std::min<uint64_t>(buffer.size(), unread_);
  if (size < least_parallel_size) return 0;
  const uint64_t start = claim(size);
  parallel_for((size + piece_size - 1) / piece_size, threads_, [&](size_t piece) {
    const size_t at = piece * piece_size;
    read_at(start + at, buffer.subspan(at, std::min(piece_size, size - at)));
  });
  return size;
}

uint64_t InputFile::claim(uint64_t size) {
  const off_t end = lseek(file_.get(), static_cast<off_t>(size), SEEK_CUR);
  if (end < 0) fail_with_errno(name_);
  unread_ -= size;
  return end - size;
}

void InputFile::read_at(uint64_t offset, Bytes buffer) const {
  for (size_t at = 0; at < buffer.size();) {
    const ssize_t got =
        pread(file_.get(), &buffer[at], buffer.size() - at, static_cast<off_t>(offset + at));
    if (got == 0) throw std::system_error(read_error(ENODATA), name_);
    if (got < 0 && errno != EINTR) fail_with_errno(name_);
    at += std::max<ssize_t>(got, 0);
  }
}

}  // namespace gpucrypt::cli
