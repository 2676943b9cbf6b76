#include "src/cli/commands/age/file_options.h"

#include "src/cli/secrets/path_checks.h"
#include "src/cli/secrets/read_secret.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

void declare_files(Arguments& arguments, FileOptions& options, const char* identity_help) {
  arguments.repeated("-i,--identity", options.identity_files, identity_help);
  arguments.option("--passphrase-file", options.passphrase_file,
                   "Use this file's first line as the passphrase");
  arguments.option("--passphrase-env", options.passphrase_variable,
                   "Use this environment variable as the passphrase");
  arguments.option("-o,--output", options.output, "Where to write (default: standard output)");
  arguments.option("INPUT", options.input, "What to read (default: standard input)");
}

void check_paths(const FileOptions& options, std::vector<std::string> key_files) {
  if (options.passphrase_file && options.passphrase_variable) {
    fail("--passphrase-file and --passphrase-env exclude each other");
  }
  key_files.insert(key_files.end(), options.identity_files.begin(), options.identity_files.end());
  if (options.passphrase_file) key_files.push_back(*options.passphrase_file);
  refuse_shared_stream(options.input, key_files);
  refuse_to_replace_keys(options.output.value_or("-"), key_files);
}

SecretBytes passphrase_for(const FileOptions& options, bool is_new) {
  if (options.passphrase_file) return secret_from_file(*options.passphrase_file);
  if (options.passphrase_variable) return secret_from_environment(*options.passphrase_variable);
  return secret_from_terminal("Passphrase: ", is_new);
}

}  // namespace gpucrypt::cli
