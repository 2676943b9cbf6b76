#include <csignal>
#include <cstdio>
#include <exception>

#include "src/tool/commands.h"
#include "src/tool/failure.h"

int main(int argc, char** argv) {
  using namespace gpucrypt::tool;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error like a full disk
  try {
    const std::vector<Command> commands = {
        keygen_command(), seal_command(), open_command(),  enc_command(),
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
