// What seal and open share.
#pragma once

#include "src/base/secret.h"
#include "src/cli/support/command_line.h"

namespace gpucrypt::cli {

struct FileOptions {
  std::string input = "-";
  std::optional<std::string> output;
  std::vector<std::string> identity_files;
  std::optional<std::string> passphrase_file;
  std::optional<std::string> passphrase_variable;

  bool names_passphrase() const { return passphrase_file || passphrase_variable; }
};

void declare_files(Arguments& arguments, FileOptions& options, const char* identity_help);

// Standard input can hold only one thing, and the output must not take the place of a key.
// `key_files` are those that the options do not name.
void check_paths(const FileOptions& options, std::vector<std::string> key_files);

// From the file or the variable named, or else from the terminal: twice, if it `is_new`.
SecretBytes passphrase_for(const FileOptions& options, bool is_new);

}  // namespace gpucrypt::cli
