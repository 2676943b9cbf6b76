#include "src/runtime/report/stats_file.h"

#include <fcntl.h>

#include <condition_variable>
#include <cstring>

#include "src/base/descriptor.h"
#include "src/base/process.h"
#include "src/runtime/report/statistics_json.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

class StatsFile {
 public:
  void set_interval(double seconds) {
    if (interval_ == seconds) return;
    const std::lock_guard lock(lock_);
    interval_ = seconds;
    changed_.notify_one();
    if (has_thread_ || !is_periodic()) return;
    has_thread_ = attempt([&] { start_thread("gpucrypt-stats", [this] { repeat(); }).detach(); });
    if (!has_thread_) warn("STATS_INTERVAL needs a thread, and none can be started");
  }

  void append_last() {
    const std::lock_guard lock(lock_);
    has_ended_ = true;
    changed_.notify_one();
    append();
  }

 private:
  bool is_periodic() const { return interval_ != 0 && !has_ended_; }

  void repeat() {
    std::unique_lock lock(lock_);
    while (is_periodic()) {
      const double seconds = interval_;
      const auto has_changed = [&] { return has_ended_ || interval_ != seconds; };
      if (!changed_.wait_for(lock, std::chrono::duration<double>(seconds), has_changed))
        attempt([this] { append(); });
    }
    has_thread_ = false;
  }

  // The file is opened each time, so that it may be rotated, and a daemon may close every
  // descriptor.
  void append() {
    const std::string& path = settings().stats;
    if (path.empty()) return;
    // One write, so that the lines of different processes do not mix.
    const std::string line = statistics_json() + "\n";
    Descriptor file;
    if (!file.adopt(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) ||
        !write_all(file.get(), line)) {
      const char* cause = std::strerror(errno);
      warn(text("cannot write the STATS file {}: {}", in_quotes(path), cause));
    }
  }

  void warn(std::string_view line) {
    if (!std::exchange(has_warned_, true) && !settings().quiet) print_line(line);
  }

  std::mutex lock_;
  std::condition_variable changed_;
  std::atomic<double> interval_{0};
  bool has_thread_ = false;
  bool has_ended_ = false;
  bool has_warned_ = false;
};

}  // namespace

void follow_stats_interval() noexcept {
  attempt([] {
    const double seconds = settings().stats.empty() ? 0 : settings().stats_interval;
    per_process<StatsFile>().set_interval(seconds);
  });
}

void append_last_statistics() { per_process<StatsFile>().append_last(); }

}  // namespace gpucrypt
