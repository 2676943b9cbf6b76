#include "src/age/io/sink.h"

#include <poll.h>
#include <unistd.h>

#include "src/age/io/io_error.h"
#include "src/base/blocked_signals.h"

namespace gpucrypt::age {
namespace {

void write_exactly(int descriptor, ConstBytes bytes) {
  sigset_t raised_by_writing;
  sigemptyset(&raised_by_writing);
  sigaddset(&raised_by_writing, SIGPIPE);
  sigaddset(&raised_by_writing, SIGXFSZ);
  const BlockedSignals blocked(raised_by_writing);
  while (!bytes.empty()) {
    const ssize_t size = write(descriptor, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes = bytes.subspan(size);
    } else if (errno == EAGAIN) {
      pollfd wanted{descriptor, POLLOUT, 0};
      poll(&wanted, 1, -1);
    } else if (const int number = errno; number != EINTR) {
      const timespec at_once{};
      if (number == EPIPE || number == EFBIG) sigtimedwait(&raised_by_writing, nullptr, &at_once);
      fail_io("cannot write", number);
    }
  }
}

}  // namespace

Sink descriptor_sink(int descriptor) {
  return [descriptor](ConstBytes bytes) { write_exactly(descriptor, bytes); };
}

}  // namespace gpucrypt::age
