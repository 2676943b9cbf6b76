// Living in someone else's process: forks, exit and threads.
//
// OpenSSL calls a plugin after static destructors have run, and a forked child inherits locks that
// no thread will release. So global state is never destroyed, and a child starts its own.
#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

namespace gpucrypt {

namespace process_state {
inline std::atomic<unsigned> forks{0};
inline std::atomic<bool> exiting{false};
}  // namespace process_state

// Differs between a process and each of its descendants.
inline unsigned fork_generation() { return process_state::forks.load(std::memory_order_relaxed); }

// Once true, devices must be left alone: their driver may be gone.
inline bool is_exiting() { return process_state::exiting.load(); }

// Guards the little state that a child does inherit. fork() waits for it, so hold it briefly.
std::mutex& inherited_state_lock();

// The T of this process, made at first use. Racing threads may each make one; the spares end.
template <class T>
T& per_process() {
  struct Instance {
    T value;
    unsigned generation = fork_generation();
    Instance* inherited = nullptr;  // keeps it reachable for leak checkers
  };
  static std::atomic<Instance*> latest{nullptr};
  Instance* known = latest.load(std::memory_order_acquire);
  if (known != nullptr && known->generation == fork_generation()) return known->value;
  auto fresh = std::make_unique<Instance>();
  fresh->inherited = known;
  return latest.compare_exchange_strong(known, fresh.get()) ? fresh.release()->value : known->value;
}

// Starts a named thread that takes none of the host's asynchronous signals, and is not bound to the
// cores of the thread that started it.
std::thread start_thread(const char* name, std::function<void()> body);

// Runs `body` on such a thread, waits for it and passes on what it throws. This is for set-up that
// needs a deep stack, which the caller may lack: an OpenSSL job has 32 KiB and no guard page.
void run_on_own_thread(const std::function<void()>& body);

// Keeps pthread_cancel() from unwinding this thread while it waits for something of ours.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

// Asks the kernel, so that memory the CPU cannot read gives an answer and not a crash.
bool is_readable(const void* address);

double seconds_now();

// Writes "gpucrypt: ", the line and a newline to standard error.
void print_line(std::string_view line);

// Writes all of `data`, as far as the file takes it. False if it does not.
bool write_all(int file, std::string_view data);

}  // namespace gpucrypt
