#include "src/cli/secrets/secret.h"

#include <fcntl.h>
#include <openssl/evp.h>

#include <cstdlib>
#include <cstring>

#include "src/cli/io/input.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/library.h"
#include "src/cli/support/text.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_line = 64 << 10;
constexpr int longest_typed = 1023;

}  // namespace

SecretBytes secret_file(const std::string& path, size_t limit) {
  Input input(path);
  const std::string_view text = input.peek(limit + 1);
  if (text.size() > limit) fail(input.name() + " is larger than " + size_text(limit));
  return {text.begin(), text.end()};
}

SecretBytes secret_from_file(const std::string& path) {
  Input input(path);
  std::string_view line = without_byte_order_mark(input.read_line(longest_line));
  if (line.empty()) fail(input.name() + " is empty");
  // Its bytes would make a passphrase that nobody could type.
  refuse_utf16(line, input.name());
  line = without_line_end(line);
  caution_about_blanks(line, input.name());
  return {line.begin(), line.end()};
}

void caution_about_blanks(std::string_view passphrase, const std::string& file_name) {
  if (passphrase.ends_with(' ') || passphrase.ends_with('\t')) {
    caution("the passphrase in " + file_name + " ends in a space or tab, which counts");
  }
}

SecretBytes secret_from_environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  if (value == nullptr) fail("the environment variable " + variable + " is not set");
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
    fail(confirm ? "the passphrase was not given twice alike" : "no passphrase was given");
  }
  typed.resize(std::strlen(text));
  return typed;
}

}  // namespace gpucrypt::cli
