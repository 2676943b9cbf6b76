#pragma once

#include "src/tool/command_line.h"

namespace gpucrypt::tool {

Command keygen_command();
Command seal_command();
Command open_command();
Command enc_command();
Command sum_command();
Command info_command();
Command bench_command();
Command soak_command();

}  // namespace gpucrypt::tool
