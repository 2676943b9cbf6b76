// Formatted output. main() finds out whether writing failed.
#pragma once

#include <cstdio>

#include "src/base/text.h"

namespace gpucrypt::cli {

template <class... Arguments>
void print_to(FILE* stream, Format<Arguments...> format, const Arguments&... arguments) {
  const std::string formatted = text(format, arguments...);
  std::fwrite(formatted.data(), 1, formatted.size(), stream);
}

template <class... Arguments>
void print(Format<Arguments...> format, const Arguments&... arguments) {
  print_to(stdout, format, arguments...);
}

}  // namespace gpucrypt::cli
