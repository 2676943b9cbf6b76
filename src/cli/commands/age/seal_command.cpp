#include "src/cli/commands/age/age_streams.h"
#include "src/cli/commands/age/folder_job.h"
#include "src/cli/commands/commands.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

struct SealOptions : ConversionOptions {
  RecipientOptions recipients;
  bool ask_passphrase = false;
  bool armor = false;
  bool verify = false;
};

void declare(Arguments& arguments, SealOptions& options) {
  options.recipients.declare(arguments);
  arguments.flag("-p,--passphrase", options.ask_passphrase,
                 "Ask for a passphrase, and seal with it");
  arguments.flag("-a,--armor", options.armor, "Write ASCII text");
  arguments.flag("--verify", options.verify, "Open each chunk again on the CPU before writing it");
  options.declare(arguments, "Seal for the secret keys in this file");
}

int run(const SealOptions& options) {
  const bool by_passphrase = options.ask_passphrase || options.passphrase.is_named();
  const bool by_keys = !options.recipients.is_empty() || !options.identity_files.empty();
  if (by_passphrase == by_keys) {
    fail("{}", by_keys ? "a passphrase cannot be combined with -r, -R or -i"
                       : "name the recipients with -r, -R or -i, or ask for a passphrase with -p");
  }
  const std::vector<std::string> key_files = options.key_files(options.recipients.files);
  options.check_paths(key_files);
  AgeKeys keys(options.access);
  keys.add_recipients(options.recipients);
  keys.add_files(GPUCRYPT_AGE_IDENTITIES, options.identity_files);
  const auto fetch_passphrase = [&] {
    if (by_passphrase) keys.add_passphrase(options.passphrase.fetch("Passphrase: ", true));
  };
  const auto seal = [&](InputFile& input, OutputFile& output, Progress& progress, Overlap overlap) {
    AgeWriter writer(
        output, keys,
        (options.armor ? GPUCRYPT_AGE_ARMOR : 0) | (options.verify ? GPUCRYPT_AGE_VERIFY : 0));
    copy_stream(input, writer, progress, overlap);
    writer.finish();
  };

  if (options.recursive) {
    // Beside the files, a second run must not seal what the first wrote.
    const auto with_suffix = [&](const std::string& name) -> std::optional<std::string> {
      if (!options.output && has_age_suffix(name)) return std::nullopt;
      return name + std::string(age_suffix);
    };
    fetch_passphrase();
    return run_folder_job({options.input, options.output, key_files, options.output_flags(),
                           by_passphrase, with_suffix, seal})
               ? 0
               : 1;
  }
  InputFile input(options.input);
  OutputFile output(options.output.value_or("-"), &input, options.output_flags());
  if (output.is_terminal() && !options.armor && !options.output) {
    fail("the output is binary, and this is a terminal: use -a or -o");
  }
  fetch_passphrase();
  input.await_typing();
  Progress progress(input.remaining(), !output.is_terminal());
  seal(input, output, progress, Overlap::writing);
  output.commit();
  return 0;
}

}  // namespace

Command seal_command() {
  return make_command("seal", "Encrypt a file in the age format", declare, run);
}

}  // namespace gpucrypt::cli
