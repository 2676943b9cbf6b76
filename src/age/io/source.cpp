#include "src/age/io/source.h"

#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "src/age/io/io_error.h"

namespace gpucrypt::age {
namespace {

constexpr const char* subject = "cannot read";

void read_exactly(int descriptor, uint64_t offset, Bytes to) {
  while (!to.empty()) {
    const ssize_t size = pread(descriptor, to.data(), to.size(), static_cast<off_t>(offset));
    if (size == 0) throw IoError(ENODATA, "the file shrank while it was being read");
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) fail_io(subject);
    offset += size;
    to = to.subspan(size);
  }
}

}  // namespace

std::optional<SeekableSource> seekable_source(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail_io(subject);
  uint64_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (S_ISBLK(status.st_mode) && ioctl(descriptor, BLKGETSIZE64, &size) != 0) fail_io(subject);
  // Files that are made up as they are read, as in /proc, claim to be empty.
  const off_t start = size == 0 ? -1 : lseek(descriptor, 0, SEEK_CUR);
  if (start < 0) return std::nullopt;
  return SeekableSource{size - std::min<uint64_t>(start, size), [=](uint64_t offset, Bytes to) {
                          read_exactly(descriptor, start + offset, to);
                        }};
}

ReadSome stream_source(int descriptor) {
  return [descriptor](Bytes to) -> size_t {
    for (;;) {
      const ssize_t size = read(descriptor, to.data(), to.size());
      if (size >= 0) return size;
      if (errno == EAGAIN) {
        pollfd wanted{descriptor, POLLIN, 0};
        poll(&wanted, 1, -1);
      } else if (errno != EINTR) {
        fail_io(subject);
      }
    }
  };
}

ReadSome stream_source(const SeekableSource& source, uint64_t offset) {
  return [source, offset](Bytes to) mutable {
    to = to.first(std::min<uint64_t>(to.size(), source.size - offset));
    if (!to.empty()) source.read_at(offset, to);
    offset += to.size();
    return to.size();
  };
}

std::string_view Lookahead::fill(size_t least, size_t most) {
  if (ended_ || end_ - begin_ >= least) return ahead();
  most = std::max(least, most);
  if (begin_ != 0 && begin_ + most > buffer_.size()) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
  }
  if (buffer_.size() < most) buffer_.resize(most);
  while (!ended_ && end_ - begin_ < least) {
    const size_t size = read_(Bytes(buffer_).subspan(end_, begin_ + most - end_));
    end_ += size;
    ended_ = size == 0;
  }
  return ahead();
}

}  // namespace gpucrypt::age
