#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "src/cli/commands/commands.h"
#include "src/cli/support/failure.h"

namespace {

// Otherwise the output file could get the number of a closed standard error, and its messages with
// it. Each is opened the wrong way round, so that using it still fails.
void occupy_closed_standard_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) >= 0) continue;
    if (open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) {
      gpucrypt::cli::fail_with_errno("/dev/null");
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace gpucrypt::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error like a full disk
  try {
    occupy_closed_standard_streams();
    const std::vector<Command> commands = {
        keygen_command(), seal_command(), open_command(),  rekey_command(), enc_command(),
        sum_command(),    info_command(), bench_command(), soak_command(),
    };
    const int status = run_command_line(commands, {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_with_errno("standard output");
    return status;
  } catch (const std::exception& error) {
    warn(error.what());
    return 1;
  }
}
