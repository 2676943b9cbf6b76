#include "src/cli/support/workers.h"

#include <algorithm>
#include <utility>

namespace gpucrypt::cli {

Workers::~Workers() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  posted_.notify_all();
}

void Workers::run(size_t tasks, const std::function<void(size_t)>& task) {
  const bool helps = caller_ == Caller::works;
  while (threads_.size() + (helps ? 1 : 0) < std::min<size_t>(count_, tasks)) {
    threads_.emplace_back([this] { serve(); });
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  tasks_ = tasks;
  next_ = 0;
  lock.unlock();
  if (tasks > 1 || !helps) posted_.notify_all();
  if (helps) take_tasks();
  lock.lock();
  finished_.wait(lock, [&] { return busy_ == 0 && next_ >= tasks_; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Workers::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    posted_.wait(lock, [&] { return closing_ || next_ < tasks_; });
    if (closing_) return;
    ++busy_;
    lock.unlock();
    take_tasks();
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

void Workers::take_tasks() {
  try {
    for (size_t index = next_++; index < tasks_; index = next_++) (*task_)(index);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    next_ = tasks_;
    error_ = std::current_exception();
  }
}

}  // namespace gpucrypt::cli
