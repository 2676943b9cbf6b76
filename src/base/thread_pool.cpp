#include "src/base/thread_pool.h"

#include <condition_variable>
#include <deque>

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
    while (workers_ < size - 1 &&
           attempt([this] { start_thread("gpucrypt-worker", [this] { serve(); }).detach(); })) {
      ++workers_;
    }
    open_.push_back(&call);
    lock.unlock();
    for (unsigned i = 1; i < size; ++i) called_.notify_one();
    job(0);
    lock.lock();
    std::erase(open_, &call);
    left_.wait(lock, [&] { return call.working == 0; });
  }

 private:
  struct Call {
    const std::function<void(unsigned)>& job;
    unsigned size;
    unsigned joined = 1;
    unsigned working = 0;
  };

  void serve() {
    std::unique_lock lock(lock_);
    for (;;) {
      called_.wait(lock, [this] { return !open_.empty(); });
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
  unsigned workers_ = 0;
};

}  // namespace

void run_on_threads(unsigned size, const std::function<void(unsigned)>& job) {
  size <= 1 ? job(0) : per_process<ThreadPool>().run(size, job);
}

}  // namespace gpucrypt
