// Keys and passphrases, from a file, the environment or the terminal.
#pragma once

#include <string>

#include "src/base/secret.h"

namespace gpucrypt::tool {

// A whole file, or standard input for "-". Fails if it is larger than `limit`.
SecretBytes secret_file(const std::string& path, size_t limit);

// A file's first line, without a byte order mark, "\n" or "\r\n".
SecretBytes secret_from_file(const std::string& path);

SecretBytes secret_from_environment(const std::string& variable);

// Asks on the controlling terminal without echo; with `confirm`, twice.
SecretBytes secret_from_terminal(const char* prompt, bool confirm);

}  // namespace gpucrypt::tool
