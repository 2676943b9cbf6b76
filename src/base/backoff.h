#pragma once

#include <algorithm>
#include <atomic>
#include <limits>

#include "src/base/process.h"

namespace gpucrypt {

// Says when to try again what has failed: after a second, and then twice as late each time.
// Any thread may ask, but only one at a time may report.
class Backoff {
 public:
  bool has_failed() const { return next_try_ != 0; }
  bool has_given_up() const { return next_try_ == never; }
  bool is_due() const { return !has_failed() || (!has_given_up() && seconds_now() >= next_try_); }

  void put_off() {
    next_try_ = seconds_now() + delay_;
    delay_ = std::min(2 * delay_, longest_delay);
  }
  void give_up() { next_try_ = never; }

 private:
  static constexpr double longest_delay = 64;
  static constexpr double never = std::numeric_limits<double>::infinity();

  std::atomic<double> next_try_{0};
  double delay_ = 1;
};

}  // namespace gpucrypt
