#pragma once

#include "src/cli/bench/cases.h"

namespace gpucrypt::cli {

// The cases of the suites named, or of "all"; with no names, a short overview.
// Without a device, the overview keeps to ordinary memory.
std::vector<Case> choose_cases(const std::vector<std::string>& names, const Selection& given,
                               bool has_device);

std::string suite_names();

}  // namespace gpucrypt::cli
