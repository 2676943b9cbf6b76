#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "src/cli/support/stopwatch.h"

namespace gpucrypt::cli {

// A line of bytes, rate, time left and device on standard error, if that is a terminal and QUIET
// is off. It appears once the work has lasted a moment, and is erased at the end.
class Progress {
 public:
  // `wanted` is false if the command's output goes to the terminal meanwhile.
  explicit Progress(std::optional<uint64_t> total, bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  // Any thread may call this.
  void advance(uint64_t bytes);

  // Makes room for other output, until the next update.
  void erase();

 private:
  void draw(double now);

  std::mutex advancing_;
  std::optional<uint64_t> total_;
  bool enabled_;
  bool visible_ = false;
  uint64_t done_ = 0;
  Stopwatch watch_;
  double drawn_at_ = 0;
  uint64_t gpu_bytes_ = 0;
};

}  // namespace gpucrypt::cli
