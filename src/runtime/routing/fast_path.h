// A context's memory that its small calls simply go to OpenSSL. Such a call takes some tens of
// nanoseconds, so deciding that anew each time would add a fifth to it.
#pragma once

#include <utility>

#include "src/runtime/report/statistics.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {

class FastPath {
 public:
  // Lets through calls on host memory, as long as their sizes add up to less than `below` and the
  // settings are `current`. With GPU_POINTERS on it stays closed, since buffers must be located.
  void open(const Settings& current, const Algorithm& algorithm, Reason reason, size_t below) {
    allowed_ = left_ = current.gpu_pointers || below == 0 ? 0 : below - 1;
    settings_ = &current;
    count_ = {algorithm, reason};
  }

  // Returns the bytes that it has let through since it opened.
  size_t close() { return std::exchange(allowed_, 0) - std::exchange(left_, 0); }

  bool is_open() const { return left_ != 0; }

  // Whether a call of this size may go straight to OpenSSL. If so, it has been counted.
  bool take(size_t size) {
    // The subtraction also turns away an empty call.
    if (size - 1 >= left_ || settings_ != settings_state::current.load(std::memory_order_relaxed) ||
        !count_.is_this_threads())
      return false;
    left_ -= size;
    count_.add(size);
    return true;
  }

 private:
  size_t allowed_ = 0;
  size_t left_ = 0;
  const Settings* settings_ = nullptr;
  CachedCount count_;
};

}  // namespace gpucrypt
