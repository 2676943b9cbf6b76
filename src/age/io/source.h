// Where a file's bytes come from.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "src/age/format/bytes.h"

namespace gpucrypt::age {

// Fills a buffer with the bytes at an offset, or throws. Several threads may call it at once.
using ReadAt = std::function<void(uint64_t offset, Bytes to)>;

// Waits for some of the next bytes, and returns how many it gave: 0 only at the end.
using ReadSome = std::function<size_t(Bytes to)>;

struct SeekableSource {
  uint64_t size;
  ReadAt read_at;
};

// The rest of a regular file or a block device. Its offset is not moved. Nothing for a pipe.
std::optional<SeekableSource> seekable_source(int descriptor);

ReadSome stream_source(int descriptor);
ReadSome stream_source(const SeekableSource& source, uint64_t offset);

// A stream whose next bytes can be looked at.
class Lookahead {
 public:
  explicit Lookahead(ReadSome read) : read_(std::move(read)) {}

  // What has been read and not skipped. Valid until the next fill().
  std::string_view ahead() const { return as_text(buffer_).substr(begin_, end_ - begin_); }

  // Waits until `least` bytes are ahead or the stream ends, and takes up to `most` if they come.
  std::string_view fill(size_t least, size_t most);

  void skip(size_t size) {
    begin_ += size;
    position_ += size;
  }

  uint64_t position() const { return position_; }
  bool has_ended() const { return ended_; }

 private:
  ReadSome read_;
  std::vector<uint8_t> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t position_ = 0;
  bool ended_ = false;
};

}  // namespace gpucrypt::age
