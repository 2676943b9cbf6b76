#include "src/base/owned.h"
#include "src/base/spans.h"
#include "src/cli/commands/age/armor.h"
#include "src/cli/commands/age/file_options.h"
#include "src/cli/commands/age/keys.h"
#include "src/cli/commands/commands.h"
#include "src/cli/io/file_pipeline.h"
#include "src/cli/io/output_file.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

struct SealOptions : FileOptions {
  std::vector<std::string> recipients;
  std::vector<std::string> recipient_files;
  bool passphrase = false;
  bool armor = false;
};

void declare(Arguments& arguments, SealOptions& options) {
  arguments.repeated("-r,--recipient", options.recipients, "Seal for this public key (age1...)");
  arguments.repeated("-R,--recipients-file", options.recipient_files,
                     "Seal for the public keys in this file");
  arguments.flag("-p,--passphrase", options.passphrase, "Ask for a passphrase, and seal with it");
  arguments.flag("-a,--armor", options.armor, "Write ASCII text");
  declare_files(arguments, options, "Seal for the secret keys in this file");
}

void seal_stream(const AgeKeys& keys, InputStream& source, OutputStream& sink, bool show_progress) {
  gpucrypt_age* created = nullptr;
  const void* header = nullptr;
  size_t header_size = 0;
  check(gpucrypt_age_create(&created, keys.get(), &header, &header_size));
  const Owned<gpucrypt_age> file(created, gpucrypt_age_free);
  sink.write({static_cast<const uint8_t*>(header), header_size});

  uint64_t next_chunk = 0;
  const auto seal = [&](ConstBytes in, Bytes out, bool last) {
    check(gpucrypt_age_seal(file.get(), next_chunk, last ? 1 : 0, in.data(), out.data(), in.size(),
                            nullptr));
    const size_t chunks = in.empty() ? 1 : (in.size() - 1) / GPUCRYPT_AGE_CHUNK_SIZE + 1;
    next_chunk += chunks;
    return in.size() + chunks * GPUCRYPT_AGE_TAG_SIZE;
  };
  Progress progress(source.remaining(), show_progress);
  run_pipeline(
      source,
      {.unit = GPUCRYPT_AGE_CHUNK_SIZE, .growth_per_unit = GPUCRYPT_AGE_TAG_SIZE, .apply = seal},
      &sink, progress);
}

int run(const SealOptions& options) {
  const bool by_passphrase = options.passphrase || options.names_passphrase();
  const bool by_keys = !options.recipients.empty() || !options.recipient_files.empty() ||
                       !options.identity_files.empty();
  if (by_passphrase == by_keys) {
    fail("{}", by_keys ? "a passphrase cannot be combined with -r, -R or -i"
                       : "name the recipients with -r, -R or -i, or ask for a passphrase with -p");
  }
  check_paths(options, options.recipient_files);
  AgeKeys keys;
  for (size_t i = 0; i < options.recipients.size(); ++i) {
    keys.add(GPUCRYPT_AGE_RECIPIENTS, as_bytes(options.recipients[i]),
             options.recipients.size() == 1 ? "-r" : text("-r number {}", i + 1));
  }
  keys.add_files(GPUCRYPT_AGE_RECIPIENTS, options.recipient_files);
  keys.add_files(GPUCRYPT_AGE_IDENTITIES, options.identity_files);

  InputFile input(options.input);
  OutputFile output(options.output.value_or("-"), &input);
  if (output.is_terminal() && !options.armor && !options.output) {
    fail("the output is binary, and this is a terminal: use -a or -o");
  }
  if (by_passphrase) keys.add_passphrase(passphrase_for(options, true));
  input.await_typing();
  if (options.armor) {
    ArmorWriter armor(output);
    seal_stream(keys, input, armor, !output.is_terminal());
    armor.finish();
  } else {
    seal_stream(keys, input, output, !output.is_terminal());
  }
  output.commit();
  return 0;
}

}  // namespace

Command seal_command() {
  return make_command("seal", "Encrypt a file in the age format", declare, run);
}

}  // namespace gpucrypt::cli
