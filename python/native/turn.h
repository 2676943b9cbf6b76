// A C context serves one thread at a time, but calls on it release the GIL.
#pragma once

#include <pthread.h>

#include <mutex>
#include <new>

#include "library.h"

namespace gpucrypt::python {

// For std::lock_guard, with the GIL held.
class Turn {
 public:
  // If not, a thread may use the object for as long as it keeps the GIL.
  bool is_taken() const { return taken_; }

  void lock() {
    if (forks_ != fork_count) {
      // The thread that held it does not exist in this process.
      new (&mutex_) std::mutex;
      taken_ = false;
      forks_ = fork_count;
    }
    if (!mutex_.try_lock()) {
      if (taken_ && pthread_equal(holder_, pthread_self()) != 0) {
        raise(PyExc_RuntimeError, "reentrant call on a gpucrypt object");
      }
      without_gil([this] { return mutex_.lock(), 0; });
    }
    taken_ = true;
    holder_ = pthread_self();
  }

  void unlock() {
    taken_ = false;
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  bool taken_ = false;
  pthread_t holder_{};
  unsigned forks_ = fork_count;
};

}  // namespace gpucrypt::python
