#include "src/base/fork_guard.h"

#include "src/base/process.h"

namespace gpucrypt {
namespace {

// A child leaves its parent's locked, and makes its own.
struct Guards {
  std::shared_mutex lock;
};

// The handlers are registered after those of process.cpp, so fork() takes this lock first.
std::shared_mutex& watched_lock() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { per_process<Guards>().lock.lock(); },
                     [] { per_process<Guards>().lock.unlock(); }, nullptr);
  return per_process<Guards>().lock;
}

}  // namespace

ForkGuard::ForkGuard() : lock_(watched_lock()) {}

}  // namespace gpucrypt
