#include "src/base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <utility>

#include "src/base/error.h"
#include "src/base/process.h"

namespace gpucrypt {
namespace {

class ThreadPool {
 public:
  void run(unsigned size, const std::function<void(unsigned)>& job) {
    const NoCancellation uncancelled;
    Call call{job, size};
    std::unique_lock lock(lock_);
    // With fewer threads than asked for, the job is only slower.
    attempt([&] { grow_to(size - 1); });
    open_.push_back(&call);
    lock.unlock();
    for (unsigned i = 1; i < size; ++i) called_.notify_one();
    job(0);
    lock.lock();
    std::erase(open_, &call);
    left_.wait(lock, [&] { return call.working == 0; });
  }

  // Runs `job(1)` to `job(workers)`, all of them, and none here.
  void delegate(unsigned workers, const std::function<void(unsigned)>& job) {
    const NoCancellation uncancelled;
    Call call{job, workers + 1};
    std::unique_lock lock(lock_);
    grow_to(workers);
    open_.push_back(&call);
    lock.unlock();
    called_.notify_all();
    lock.lock();
    left_.wait(lock, [&] { return call.joined == call.size && call.working == 0; });
  }

  void post(std::function<void()> job) {
    const std::lock_guard lock(lock_);
    // Beyond this many, jobs wait their turn.
    constexpr unsigned most_workers = 64;
    if (idle_ <= posted_.size() && workers_ < most_workers) grow_to(workers_ + 1);
    posted_.push_back(std::move(job));
    called_.notify_one();
  }

 private:
  struct Call {
    const std::function<void(unsigned)>& job;
    unsigned size;
    unsigned joined = 1;
    unsigned working = 0;
  };

  void grow_to(unsigned workers) {
    for (; workers_ < workers; ++workers_) {
      start_thread("gpucrypt-worker", [this] { serve(); }).detach();
    }
  }

  void serve() {
    std::unique_lock lock(lock_);
    for (;;) {
      ++idle_;
      called_.wait(lock, [this] { return !open_.empty() || !posted_.empty(); });
      --idle_;
      if (!posted_.empty()) {
        std::function<void()> job = std::move(posted_.front());
        posted_.pop_front();
        lock.unlock();
        std::exchange(job, {})();
        lock.lock();
        continue;
      }
      Call& call = *open_.front();
      const unsigned member = call.joined++;
      if (call.joined == call.size) open_.pop_front();
      ++call.working;
      lock.unlock();
      call.job(member);
      lock.lock();
      if (--call.working == 0) left_.notify_all();
    }
  }

  std::mutex lock_;
  std::condition_variable called_;
  std::condition_variable left_;
  std::deque<Call*> open_;
  std::deque<std::function<void()>> posted_;
  unsigned workers_ = 0;
  unsigned idle_ = 0;
};

// Hands out a loop's indexes, and keeps its first exception.
class SharedLoop {
 public:
  SharedLoop(size_t tasks, const std::function<void(size_t)>& task) : tasks_(tasks), task_(task) {}

  void take_tasks() {
    try {
      for (size_t index = next_++; index < tasks_; index = next_++) task_(index);
    } catch (...) {
      next_ = tasks_;
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  size_t tasks_;
  const std::function<void(size_t)>& task_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

void run_on_threads(unsigned size, const std::function<void(unsigned)>& job) {
  size <= 1 ? job(0) : per_process<ThreadPool>().run(size, job);
}

void parallel_for(size_t tasks, unsigned threads, const std::function<void(size_t)>& task) {
  SharedLoop loop(tasks, task);
  run_on_threads(std::min<size_t>(threads, tasks), [&](unsigned /*member*/) { loop.take_tasks(); });
  loop.rethrow();
}

void run_in_background(std::function<void()> job) {
  per_process<ThreadPool>().post(std::move(job));
}

void run_on_workers(unsigned tasks, const std::function<void(size_t)>& task) {
  if (tasks == 0) return;
  SharedLoop loop(tasks, task);
  per_process<ThreadPool>().delegate(tasks, [&](unsigned /*member*/) { loop.take_tasks(); });
  loop.rethrow();
}

}  // namespace gpucrypt
