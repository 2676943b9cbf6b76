#include "src/runtime/queue/submission.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "src/base/error.h"
#include "src/base/process.h"
#include "src/base/thread_pool.h"

namespace gpucrypt {

// It has no lock, which a fork could leave held.
struct Submission::Background {
  Background() {
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() { close(descriptor); }

  void run() noexcept {
    try {
      std::exchange(rest, {})();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    done = true;
    eventfd_write(descriptor, 1);
  }

  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::function<void()> rest;
  std::exception_ptr failure;
  std::atomic<bool> done{false};
};

Submission::Submission(std::function<void()> rest)
    : rest_(std::move(rest)), generation_(fork_generation()) {}

Submission::~Submission() {
  if (rest_ || background_ != nullptr) attempt([this] { wait(); });
}

bool Submission::is_done() const {
  return background_ != nullptr ? background_->done.load() : !rest_;
}

int Submission::descriptor() {
  if (background_ != nullptr) return background_->descriptor;
  if (generation_ != fork_generation()) wait();
  background_ = std::make_shared<Background>();
  background_->rest = rest_ ? std::exchange(rest_, {}) : [] {};
  // Without a thread to spare, the work is only done sooner than the caller had hoped to wait.
  if (!attempt([this] { run_in_background([state = background_] { state->run(); }); })) {
    background_->run();
  }
  return background_->descriptor;
}

void Submission::wait() {
  if (generation_ != fork_generation() && !is_done()) {
    // What the work holds is the parent's, and must not be given back here.
    if (rest_)
      per_process<std::vector<std::function<void()>>>().push_back(std::exchange(rest_, {}));
    fail(GPUCRYPT_ERROR_STATE, "the work was submitted before the process was forked");
  }
  if (rest_) return std::exchange(rest_, {})();
  if (background_ == nullptr) return;
  const NoCancellation uncancelled;
  for (pollfd ready{background_->descriptor, POLLIN, 0}; !background_->done;) poll(&ready, 1, -1);
  if (background_->failure) std::rethrow_exception(std::exchange(background_->failure, {}));
}

}  // namespace gpucrypt
