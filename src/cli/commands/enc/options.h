#pragma once

#include "src/cli/support/command_line.h"

namespace gpucrypt::cli {

// Those of `openssl enc`, under the same names.
struct EncOptions {
  std::vector<std::string> ciphers;  // every word with one dash that is no known option
  bool encrypt = false;
  bool decrypt = false;
  std::string in = "-";
  std::string out = "-";
  bool base64 = false;
  bool one_line = false;
  bool no_sync = false;
  bool no_padding = false;

  std::optional<std::string> key;
  std::optional<std::string> iv;
  std::optional<std::string> pass;
  std::optional<std::string> passphrase;
  std::optional<std::string> passphrase_file;
  std::optional<std::string> salt;
  bool no_salt = false;
  std::optional<std::string> salt_size;
  bool long_salt = false;
  std::string digest = "sha256";
  bool pbkdf2 = false;
  std::optional<std::string> iterations;
  bool print_key = false;
  bool only_print_key = false;

  // Accepted, so that a command line for openssl works as it is.
  bool ignored_flag = false;
  std::vector<std::string> ignored_values;
};

void declare_enc_options(Arguments& arguments, EncOptions& options);

// Turns openssl's "-in" into "--in", and its "-aes-256-cbc" into "--cipher aes-256-cbc". Of options
// that repeat or contradict each other it keeps the last, as openssl does.
void rewrite_enc_options(std::vector<std::string>& words);

}  // namespace gpucrypt::cli
