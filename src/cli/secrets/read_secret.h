// Keys and passphrases, from a file, the environment or the terminal.
#pragma once

#include <string>
#include <string_view>

#include "src/base/secret.h"
#include "src/cli/io/input_file.h"

namespace gpucrypt::cli {

// A whole file, or standard input for "-". Fails if it is larger than `limit`.
SecretBytes secret_file(const std::string& path, size_t limit);

// A file's first line as text, without "\n" or "\r\n".
SecretBytes secret_from_file(const std::string& path);

// After a passphrase's line has been read. A file of random bytes soon has a line feed, and what is
// left of it is a weak passphrase.
void warn_about_more_lines(InputFile& file);

// Blanks at the end of a line are part of a passphrase, but an editor does not show them.
void warn_about_blanks(std::string_view passphrase, const std::string& file_name);

SecretBytes secret_from_environment(const std::string& variable);

// Asks on the controlling terminal without echo; with `confirm`, twice.
SecretBytes secret_from_terminal(const char* prompt, bool confirm);

// Asks there with echo.
SecretBytes line_from_terminal(const std::string& prompt);

}  // namespace gpucrypt::cli
