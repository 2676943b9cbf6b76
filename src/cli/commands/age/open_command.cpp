#include "src/cli/commands/age/age_streams.h"
#include "src/cli/commands/age/folder_job.h"
#include "src/cli/commands/commands.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

void declare(Arguments& arguments, ConversionOptions& options) {
  options.declare(arguments, "Try the secret keys in this file");
}

std::optional<std::string> without_suffix(const std::string& name) {
  if (!has_age_suffix(name)) return std::nullopt;
  return name.substr(0, name.size() - age_suffix.size());
}

int run(const ConversionOptions& options) {
  const std::vector<std::string> key_files = options.key_files({});
  options.check_paths(key_files);
  AgeKeys keys(options.access);
  keys.add_openers(options.identity_files, options.passphrase);
  const auto open = [&](InputFile& input, OutputFile& output, Progress& progress, Overlap overlap) {
    AgeReader reader(input, keys);
    copy_stream(reader, output, progress, overlap);
  };
  if (options.recursive) {
    return run_folder_job({options.input, options.output, key_files, options.output_flags(),
                           keys.may_use_passphrase(), without_suffix, open})
               ? 0
               : 1;
  }
  InputFile input(options.input);
  OutputFile output(options.output.value_or("-"), &input, options.output_flags());
  input.await_typing("-----END AGE ENCRYPTED FILE-----");
  try {
    Progress progress(input.remaining(), !output.is_terminal());
    open(input, output, progress, Overlap::writing);
  } catch (const BadAgeFile& error) {
    fail("{}: {}", input.name(), error.what());
  }
  output.commit();
  return 0;
}

}  // namespace

Command open_command() {
  return make_command("open", "Verify and decrypt an age file", declare, run);
}

}  // namespace gpucrypt::cli
