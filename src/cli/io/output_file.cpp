#include "src/cli/io/output_file.h"

#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <mutex>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

constexpr int pipe_size = 1 << 20;

void abandon_and_reraise(int signal) {
  gpucrypt_output_abandon_all();  // NOLINT(bugprone-signal-handler): it is made for this.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool ends_a_process(int signal) {
  return signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH &&
         signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU;
}

void abandon_outputs_on_fatal_signals() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    // What nohup or the shell set to be ignored stays so.
    struct sigaction action {};
    if (!ends_a_process(signal) || sigaction(signal, nullptr, &action) != 0 ||
        action.sa_handler != SIG_DFL)
      continue;
    action.sa_handler = abandon_and_reraise;
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const InputFile* input, unsigned flags)
    : name_(path == "-" ? "standard output" : path) {
  struct stat there {};
  const bool exists =
      (path == "-" ? fstat(STDOUT_FILENO, &there) : stat(path.c_str(), &there)) == 0;
  if (exists && input != nullptr && input->is_same_file(there)) {
    fail("{} is also the input: write to another file", name_);
  }
  if (path != "-") create(AT_FDCWD, flags);
  if (S_ISFIFO(there.st_mode)) fcntl(descriptor(), F_SETPIPE_SZ, pipe_size);
}

OutputFile::OutputFile(int folder, const std::string& name, unsigned flags) : name_(name) {
  create(folder, flags);
}

void OutputFile::create(int folder, unsigned flags) {
  static std::once_flag handled;
  std::call_once(handled, abandon_outputs_on_fatal_signals);
  gpucrypt_output* output = nullptr;
  check(gpucrypt_output_new(&output, folder, name_.c_str(), flags));
  output_.reset(output);
}

void OutputFile::write(ConstBytes data) {
  while (!data.empty()) {
    const ssize_t size = ::write(descriptor(), data.data(), data.size());
    if (size >= 0) {
      data = data.subspan(size);
    } else if (errno == EAGAIN) {
      pollfd wanted{descriptor(), POLLOUT, 0};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      // The library's threads take no signals, yet a closed pipe should end a command as usual.
      if (errno == EPIPE) kill(getpid(), SIGPIPE);
      fail_with_errno(name_);
    }
  }
}

void OutputFile::commit() {
  if (output_) check(gpucrypt_output_commit(output_.get()));
}

}  // namespace gpucrypt::cli
