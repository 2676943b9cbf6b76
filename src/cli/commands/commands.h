#pragma once

#include "src/cli/support/command_line.h"

namespace gpucrypt::cli {

Command keygen_command();
Command seal_command();
Command open_command();
Command rekey_command();
Command enc_command();
Command sum_command();
Command info_command();
Command bench_command();
Command soak_command();

}  // namespace gpucrypt::cli
