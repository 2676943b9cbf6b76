#include <ctime>

#include "src/base/spans.h"
#include "src/cli/commands/age/keys.h"
#include "src/cli/commands/commands.h"
#include "src/cli/io/output_file.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

struct KeygenOptions {
  std::string output = "-";
  bool post_quantum = false;
  bool convert = false;
  KeyAccess access;
  std::optional<std::string> input;
};

void declare(Arguments& arguments, KeygenOptions& options) {
  arguments.option("-o,--output", options.output,
                   "Where to write (default: standard output); no file is replaced");
  arguments.flag("--pq", options.post_quantum, "Make a post-quantum key (needs OpenSSL 3.5)");
  options.access.passphrase.declare(arguments, "key-passphrase", "the passphrase of INPUT");
  arguments.flag("-y", options.convert,
                 "Write the public keys of the secret keys in INPUT instead");
  arguments.option("INPUT", options.input, "For -y (default: standard input)");
}

std::string time_now() {
  const time_t now = time(nullptr);
  tm parts{};
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts)));
  return text;
}

void write_new_identity(const KeygenOptions& options, OutputFile& output) {
  SecretBytes identity(options.post_quantum ? GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE
                                            : GPUCRYPT_AGE_KEY_TEXT_SIZE);
  const auto generate = options.post_quantum ? gpucrypt_age_keygen_pq : gpucrypt_age_keygen;
  check(generate(reinterpret_cast<char*>(identity.data())));
  identity.back() = '\n';
  AgeKeys keys(options.access);
  keys.add(GPUCRYPT_AGE_IDENTITIES, identity, "the new key");
  output.write(as_bytes("# created: " + time_now() + "\n# public key: " + keys.recipients()));
  output.write(identity);
  const bool on_terminal = output.is_terminal();
  output.commit();
  if (!on_terminal) print_to(stderr, "Public key: {}", keys.recipients());
}

int run(const KeygenOptions& options) {
  if (options.input && !options.convert) fail("keygen reads a file only with -y: write with -o");
  if (options.convert && options.post_quantum) fail("-y makes no key, so it does not go with --pq");
  OutputFile output(options.output, nullptr, GPUCRYPT_OUTPUT_KEY);
  if (options.convert) {
    AgeKeys keys(options.access);
    keys.add_files(GPUCRYPT_AGE_IDENTITIES, {options.input.value_or("-")});
    output.write(as_bytes(keys.recipients()));
    output.commit();
    return 0;
  }
  struct stat file {};
  if (options.output == "-" && fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) &&
      (file.st_mode & S_IROTH) != 0) {
    warn("anyone may read the file that this secret key goes to; -o makes a private one");
  }
  write_new_identity(options, output);
  return 0;
}

}  // namespace

Command keygen_command() { return make_command("keygen", "Make an age key pair", declare, run); }

}  // namespace gpucrypt::cli
