// The command's errors are exceptions whose text main() prints.
#pragma once

#include <gpucrypt.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <system_error>

#include "src/cli/support/print.h"

namespace gpucrypt::cli {

template <class... Arguments>
[[noreturn]] void fail(Format<Arguments...> format, const Arguments&... arguments) {
  throw std::runtime_error(text(format, arguments...));
}

// Fails with "SUBJECT: what errno says", as a std::system_error.
[[noreturn]] inline void fail_with_errno(const std::string& subject) {
  throw std::system_error(errno, std::generic_category(), subject);
}

inline void check(gpucrypt_status status) {
  if (status != GPUCRYPT_OK) fail("{}", gpucrypt_last_error());
}

// Fails with "SUBJECT: the library's cause".
inline void check(gpucrypt_status status, const std::string& subject) {
  if (status != GPUCRYPT_OK) fail("{}: {}", subject, gpucrypt_last_error());
}

inline void warn(const std::string& text) {
  std::fflush(stdout);
  print_to(stderr, "gpucrypt: {}\n", text);
}

}  // namespace gpucrypt::cli
