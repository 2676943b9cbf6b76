#include "src/cli/secrets/read_secret.h"

#include <fcntl.h>
#include <openssl/evp.h>

#include <cstdlib>
#include <cstring>

#include "src/base/process.h"
#include "src/base/text_file.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_line = 64 << 10;
constexpr int longest_typed = 1023;

}  // namespace

SecretBytes secret_file(const std::string& path, size_t limit) {
  InputFile input(path);
  const std::string_view text = input.peek(limit + 1);
  if (text.size() > limit) fail("{} is larger than {}", input.name(), rounded_size(limit));
  return {text.begin(), text.end()};
}

SecretBytes secret_from_file(const std::string& path) {
  InputFile input(path);
  input.read_as_text();
  std::string_view line = input.read_line(longest_line);
  if (line.empty()) fail("{} is empty", input.name());
  line = without_line_end(line);
  warn_about_blanks(line, input.name());
  SecretBytes passphrase(line.begin(), line.end());
  warn_about_more_lines(input);
  return passphrase;
}

void warn_about_more_lines(InputFile& file) {
  // Whoever writes to a pipe may keep it open.
  if (!trimmed(file.remaining() ? file.peek(longest_line) : file.ahead()).empty()) {
    warn_unless_quiet("only the first line of " + file.name() +
                      " is the passphrase: the rest is ignored");
  }
}

void warn_about_blanks(std::string_view passphrase, const std::string& file_name) {
  if (passphrase.ends_with(' ') || passphrase.ends_with('\t')) {
    warn_unless_quiet("the passphrase in " + file_name + " ends in a space or tab, which counts");
  }
}

SecretBytes secret_from_environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  if (value == nullptr) fail("the environment variable {} is not set", variable);
  return {value, value + std::strlen(value)};
}

SecretBytes secret_from_terminal(const char* prompt, bool confirm) {
  // Without a terminal OpenSSL would read standard input, which may hold the data.
  if (Descriptor terminal; !terminal.adopt(open("/dev/tty", O_RDWR | O_CLOEXEC))) {
    fail("there is no terminal to ask for the passphrase: give it in a file or the environment");
  }
  SecretBytes typed(longest_typed + 1);
  char* text = reinterpret_cast<char*>(typed.data());
  if (EVP_read_pw_string(text, longest_typed, prompt, confirm ? 1 : 0) != 0) {
    fail("{}", confirm ? "the passphrase was not given twice alike" : "no passphrase was given");
  }
  typed.resize(std::strlen(text));
  return typed;
}

SecretBytes line_from_terminal(const std::string& prompt) {
  Descriptor terminal;
  if (!terminal.adopt(open("/dev/tty", O_RDWR | O_CLOEXEC)) || !write_all(terminal.get(), prompt)) {
    fail("there is no terminal to ask on: {}", prompt);
  }
  InputFile typed(terminal.get(), "the terminal");
  const std::string_view line = without_line_end(typed.read_line(longest_typed));
  return {line.begin(), line.end()};
}

}  // namespace gpucrypt::cli
