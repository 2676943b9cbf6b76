#include "src/age/keys/plugin_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "src/age/io/io_error.h"
#include "src/base/base64.h"
#include "src/base/process.h"

namespace gpucrypt::age {
namespace {

constexpr size_t receive_step = 16 << 10;
constexpr int milliseconds_to_exit = 1000;

// Relative folders are passed over: a key must not run whatever lies where the command is typed.
std::string find_on_path(const std::string& program) {
  const char* path = secure_getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "", ":")) {
    std::string file = text("{}/{}", folder, program);
    struct stat status {};
    if (folder.starts_with('/') && stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  bad_key("the key needs the program {}, which is not on PATH", program);
}

pid_t spawn(std::string file, std::string argument, int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // The library's own threads block every signal, which a child would inherit.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  char* const words[] = {file.data(), argument.data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, file.c_str(), &actions, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_io("cannot start " + file, error);
  return process;
}

}  // namespace

PluginProcess::PluginProcess(std::string program, const char* state_machine, unsigned timeout)
    : program_(std::move(program)), timeout_(timeout) {
  // Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_io(program_);
  Descriptor theirs;
  socket_.adopt(ends[0]);
  theirs.adopt(ends[1]);
  process_ = spawn(find_on_path(program_), text("--age-plugin={}", state_machine), theirs.get());
}

PluginProcess::~PluginProcess() {
  socket_.close();
  for (int waited = 0; waited < milliseconds_to_exit; ++waited) {
    if (waitpid(process_, nullptr, WNOHANG) != 0) return;
    poll(nullptr, 0, 1);
  }
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
}

void PluginProcess::wait_until_ready(short event) const {
  const double start = seconds_now();
  for (pollfd wanted{socket_.get(), event, 0}; poll(&wanted, 1, 100) <= 0;) {
    if (timeout_ != 0 && seconds_now() - start >= timeout_) {
      bad_key("{} did not answer within the time limit of {} s", program_, timeout_);
    }
  }
}

void PluginProcess::send_text(std::string_view bytes) {
  while (!bytes.empty()) {
    wait_until_ready(POLLOUT);
    const ssize_t size =
        ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    // If it has ended, receive() finds its last words.
    if (size < 0 && errno != EINTR && errno != EAGAIN) return;
    bytes.remove_prefix(std::max<ssize_t>(size, 0));
  }
}

void PluginProcess::send(const std::vector<std::string_view>& words, ConstBytes body) {
  send_text(as_text(format_stanza(words, body)));
}

Stanza PluginProcess::receive() {
  for (;;) {
    std::string_view rest = as_text(received_).substr(parsed_);
    try {
      if (std::optional<Stanza> stanza = take_stanza(rest)) {
        parsed_ = received_.size() - rest.size();
        return std::move(*stanza);
      }
    } catch (const Error&) {
      bad_key("{} broke the plugin protocol: it sent something other than a stanza", program_);
    }
    const size_t known = received_.size();
    if (known >= GPUCRYPT_AGE_MAX_TEXT_SIZE) {
      bad_key("{} sent more than the limit of {} bytes", program_, GPUCRYPT_AGE_MAX_TEXT_SIZE);
    }
    wait_until_ready(POLLIN);
    received_.resize(known + receive_step);
    const ssize_t size = recv(socket_.get(), &received_[known], receive_step, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) {
      bad_key("{} ended before it had answered", program_);
    }
    received_.resize(known + std::max<ssize_t>(size, 0));
  }
}

}  // namespace gpucrypt::age
