// The two ends of a pipeline. Files are one kind; a filter such as Base64 wraps another.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace gpucrypt::cli {

using Bytes = std::span<uint8_t>;
using ConstBytes = std::span<const uint8_t>;

// Fills as much of `buffer` as it can from the front of `unread`, and returns that size.
inline size_t take_bytes(ConstBytes& unread, Bytes buffer) {
  const size_t size = std::min(unread.size(), buffer.size());
  std::copy_n(unread.begin(), size, buffer.begin());
  unread = unread.subspan(size);
  return size;
}

class InputStream {
 public:
  virtual ~InputStream() = default;

  // Fills `buffer`, or as much of it as is left, and returns that size.
  virtual size_t read(Bytes buffer) = 0;

  // The same, but waits only for the first bytes. Returns 0 only at the end.
  virtual size_t read_some(Bytes buffer) { return read(buffer); }

  // About how much is left, if that is known.
  virtual std::optional<uint64_t> remaining() const = 0;

  // Makes a read that is waiting on another thread fail soon.
  virtual void interrupt() = 0;
};

class OutputStream {
 public:
  virtual ~OutputStream() = default;
  virtual void write(ConstBytes data) = 0;
};

}  // namespace gpucrypt::cli
