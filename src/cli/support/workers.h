#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "src/base/cores.h"

namespace gpucrypt::cli {

// Threads that share out a loop. They start when first needed. One caller at a time.
class Workers {
 public:
  enum class Caller { works, waits };

  explicit Workers(unsigned count = core_count(), Caller caller = Caller::works)
      : count_(count), caller_(caller) {}
  ~Workers();

  unsigned count() const { return count_; }

  // Runs task(0) to task(tasks - 1), on `count` threads in all. Rethrows a task's exception.
  void run(size_t tasks, const std::function<void(size_t)>& task);

 private:
  void serve();
  void take_tasks();

  const unsigned count_;
  const Caller caller_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(size_t)>* task_ = nullptr;
  size_t tasks_ = 0;
  std::atomic<size_t> next_ = 0;
  unsigned busy_ = 0;
  bool closing_ = false;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace gpucrypt::cli
