#include "src/cli/io/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "src/cli/support/print.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"
#include "src/cli/support/statistics.h"

namespace gpucrypt::cli {
namespace {

constexpr double redraw_seconds = 0.25;

// A line that wraps cannot be redrawn.
int usable_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

Progress::Progress(std::optional<uint64_t> total, bool wanted)
    : total_(total), enabled_(wanted && isatty(STDERR_FILENO) != 0 && !is_quiet()) {}

void Progress::advance(uint64_t bytes) {
  if (!enabled_ || bytes == 0) return;
  const std::lock_guard lock(advancing_);
  done_ += bytes;
  if (const double now = watch_.seconds(); now - drawn_at_ >= redraw_seconds) draw(now);
}

void Progress::erase() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

void Progress::draw(double now) {
  const double rate = static_cast<double>(done_) / now;
  std::string line = rounded_size(done_);
  if (total_) line += " of " + rounded_size(*total_);
  line += rate < 1e9 ? text(", {:.1f} MB/s", rate / 1e6) : text(", {:.1f} GB/s", rate / 1e9);
  if (total_) {
    const auto left =
        static_cast<int>(static_cast<double>(std::max(*total_, done_) - done_) / rate);
    line += text(", {}:{:02} left", left / 60, left % 60);
  }
  const Statistics statistics = read_statistics();
  line += ", on " + (statistics.gpu_bytes > gpu_bytes_ ? statistics.device : "the CPU");
  print_to(stderr, "\r{}\033[K", line.substr(0, usable_columns()));
  gpu_bytes_ = statistics.gpu_bytes;
  drawn_at_ = now;
  visible_ = true;
}

}  // namespace gpucrypt::cli
