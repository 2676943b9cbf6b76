// The options that keygen, seal, open and rekey share.
#pragma once

#include <gpucrypt_age.h>

#include "src/base/secret.h"
#include "src/cli/support/command_line.h"

namespace gpucrypt::cli {

// --STEM-file and --STEM-env.
struct PassphraseSource {
  std::string stem;
  std::optional<std::string> file;
  std::optional<std::string> variable;

  void declare(Arguments& arguments, const char* name, const char* what);
  bool is_named() const { return file || variable; }

  // Adds its file, if any. Fails if both options were given.
  void list_file(std::vector<std::string>& key_files) const;

  // From the file or the variable, or else from the terminal: twice, if it `is_new`.
  SecretBytes fetch(const char* prompt, bool is_new) const;
};

// How to get at keys that are locked, or in a plugin's care.
struct KeyAccess {
  PassphraseSource passphrase;
  unsigned plugin_timeout = GPUCRYPT_AGE_PLUGIN_TIMEOUT;

  void declare(Arguments& arguments);
};

struct RecipientOptions {
  std::vector<std::string> keys;
  std::vector<std::string> files;

  void declare(Arguments& arguments);
  bool is_empty() const { return keys.empty() && files.empty(); }
};

struct FileOptions {
  std::vector<std::string> identity_files;
  PassphraseSource passphrase;
  KeyAccess access;
  bool recursive = false;
  bool no_sync = false;

  void declare(Arguments& arguments, const char* identity_help);
  unsigned output_flags() const { return no_sync ? GPUCRYPT_OUTPUT_NO_SYNC : 0; }

  // The files of keys and passphrases: `others`, and those that these options name.
  std::vector<std::string> key_files(std::vector<std::string> others) const;
};

// For a command that makes one output from one input.
struct ConversionOptions : FileOptions {
  std::string input = "-";
  std::optional<std::string> output;

  void declare(Arguments& arguments, const char* identity_help);

  // Standard input can hold only one thing, and the output must not take the place of a key.
  void check_paths(const std::vector<std::string>& all_key_files) const;
};

}  // namespace gpucrypt::cli
