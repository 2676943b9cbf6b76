#include "src/base/process.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>

#include "src/base/blocked_signals.h"
#include "src/base/cores.h"
#include "src/base/error.h"

namespace gpucrypt {
namespace {

constinit std::mutex inherited_state;

thread_local bool is_own_thread = false;

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { inherited_state.lock(); }, [] { inherited_state.unlock(); },
                 [] {
                   ++process_state::forks;
                   inherited_state.unlock();
                 });
}

// A fault must still reach the thread that caused it.
sigset_t asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
  return signals;
}

}  // namespace

std::mutex& inherited_state_lock() { return inherited_state; }

std::thread start_thread(const char* name, std::function<void()> body) {
  const BlockedSignals inherited_by_the_thread(asynchronous_signals());
  return std::thread([name, body = std::move(body)] {
    is_own_thread = true;
    pthread_setname_np(pthread_self(), name);
    const cpu_set_t cores = process_affinity();
    sched_setaffinity(0, sizeof cores, &cores);
    body();
  });
}

void run_on_own_thread(const std::function<void()>& body) {
  if (is_own_thread) return body();
  const NoCancellation uncancelled;
  std::packaged_task<void()> task(std::cref(body));
  std::thread thread;
  // A sandbox may forbid threads, and then the caller's stack has to do.
  attempt([&] { thread = start_thread("gpucrypt-setup", std::ref(task)); }) ? thread.join()
                                                                            : task();
  task.get_future().get();
}

bool is_readable(const void* address) {
  // This call reads its mask before it refuses the operation, and no sandbox forbids it.
  const uintptr_t word = reinterpret_cast<uintptr_t>(address) & ~uintptr_t{7};
  return syscall(SYS_rt_sigprocmask, -1, word, nullptr, 8) == 0 || errno != EFAULT;
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void print_line(std::string_view line) { write_all(STDERR_FILENO, text("gpucrypt: {}\n", line)); }

bool write_all(int file, std::string_view data) {
  const NoCancellation uncancelled;
  while (!data.empty()) {
    const ssize_t written = write(file, data.data(), data.size());
    if (written < 0 && errno != EINTR) return false;
    data.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

}  // namespace gpucrypt
