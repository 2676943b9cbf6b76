#pragma once

#include "src/base/thread_pool.h"
#include "src/transfer/work.h"

namespace gpucrypt::transfer {

// Hands a work's tasks to several threads, until one of them fails.
class TaskQueue {
 public:
  TaskQueue(Work& work, const Budget& budget) : work_(work), budget_(budget) {}

  std::unique_ptr<Task> next() {
    const std::lock_guard lock(lock_);
    return failure_ == nullptr ? work_.next(budget_) : nullptr;
  }

  void run(unsigned threads, const std::function<void(unsigned)>& worker) {
    run_on_threads(threads, [&](unsigned index) {
      try {
        worker(index);
      } catch (const std::exception&) {
        const std::lock_guard lock(lock_);
        if (failure_ == nullptr) failure_ = std::current_exception();
      }
    });
    if (failure_ != nullptr) std::rethrow_exception(failure_);
  }

 private:
  Work& work_;
  const Budget budget_;
  std::mutex lock_;
  std::exception_ptr failure_;
};

}  // namespace gpucrypt::transfer
