#include "src/cli/commands/age/file_options.h"

#include "src/cli/secrets/path_checks.h"
#include "src/cli/secrets/read_secret.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

void PassphraseSource::declare(Arguments& arguments, const char* name, const char* what) {
  stem = text("--{}", name);
  arguments.option((stem + "-file").c_str(), file,
                   text("Use this file's first line as {}", what).c_str());
  arguments.option((stem + "-env").c_str(), variable,
                   text("Use this environment variable as {}", what).c_str());
}

void PassphraseSource::list_file(std::vector<std::string>& key_files) const {
  if (file && variable) fail("{0}-file and {0}-env exclude each other", stem);
  if (file) key_files.push_back(*file);
}

SecretBytes PassphraseSource::fetch(const char* prompt, bool is_new) const {
  if (file) return secret_from_file(*file);
  if (variable) return secret_from_environment(*variable);
  return secret_from_terminal(prompt, is_new);
}

void KeyAccess::declare(Arguments& arguments) {
  passphrase.declare(arguments, "key-passphrase", "the passphrase of encrypted key files");
  arguments.option(
      "--plugin-timeout", plugin_timeout,
      text("The seconds that a plugin may stay silent ({}; 0: any)", plugin_timeout).c_str());
}

void RecipientOptions::declare(Arguments& arguments) {
  arguments.repeated("-r,--recipient", keys, "Seal for this public key (age1... or ssh-...)");
  arguments.repeated("-R,--recipients-file", files, "Seal for the public keys in this file");
}

void FileOptions::declare(Arguments& arguments, const char* identity_help) {
  arguments.repeated("-i,--identity", identity_files, identity_help);
  passphrase.declare(arguments, "passphrase", "the passphrase");
  access.declare(arguments);
  arguments.flag("--recursive", recursive, "Work on the files in a folder and its subfolders");
  arguments.flag("--no-sync", no_sync, "Do not wait until the output is on the disk");
}

std::vector<std::string> FileOptions::key_files(std::vector<std::string> others) const {
  others.insert(others.end(), identity_files.begin(), identity_files.end());
  passphrase.list_file(others);
  access.passphrase.list_file(others);
  return others;
}

void ConversionOptions::declare(Arguments& arguments, const char* identity_help) {
  FileOptions::declare(arguments, identity_help);
  arguments.option("-o,--output", output,
                   "Where to write (default: standard output, or beside each file of a folder)");
  arguments.option("INPUT", input, "What to read (default: standard input)");
}

void ConversionOptions::check_paths(const std::vector<std::string>& all_key_files) const {
  if (recursive && (input == "-" || output == "-"))
    fail("--recursive reads a folder, and writes to one");
  refuse_shared_stream(input, all_key_files);
  refuse_to_replace_keys(output.value_or("-"), all_key_files);
}

}  // namespace gpucrypt::cli
