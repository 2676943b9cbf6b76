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

// "PATH: CAUSE" on one line, whatever a file's name holds. The cause may begin with the path too.
inline void warn_about_file(const std::string& path, const std::string& cause) {
  const std::string message = cause.starts_with(path + ": ") ? cause : path + ": " + cause;
  std::string line;
  for (const uint8_t c : message) {
    line += c < ' ' || c == 127 ? text("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  warn(line);
}

}  // namespace gpucrypt::cli
