#include "src/cli/commands/enc/options.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace gpucrypt::cli {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), word) != names.end();
}

bool takes_value(std::string_view name) {
  return is_among(name, {"cipher", "in", "out", "K", "iv", "pass", "k", "kfile", "S", "saltlen",
                         "md", "iter", "bufsize", "provider", "engine", "propquery"});
}

bool is_flag(std::string_view name) {
  return is_among(name, {"base64", "nopad", "salt", "nosalt", "pbkdf2", "help"});
}

}  // namespace

void declare_enc_options(Arguments& arguments, EncOptions& options) {
  arguments.repeated("--cipher", options.ciphers,
                     "The cipher; -aes-256-ctr and the like say the same");
  arguments.flag("-e", options.encrypt, "Encrypt (the default)");
  arguments.flag("-d", options.decrypt, "Decrypt");
  arguments.option("--in", options.in, "The input file (default: standard input)");
  arguments.option("--out", options.out, "The output file (default: standard output)");
  arguments.flag("-a,--base64", options.base64, "The ciphertext is in Base64");
  arguments.flag("-A", options.one_line, "With -a, write one line");
  arguments.flag("--nopad", options.no_padding, "No PKCS#7 padding");
  arguments.option("-K", options.key, "The key: hex, or file:PATH, env:NAME or fd:N holding hex");
  arguments.option("--iv", options.iv, "The IV, in hex");
  arguments.option("--pass", options.pass,
                   "The passphrase: file:PATH, env:NAME, fd:N, stdin or pass:TEXT");
  arguments.option("-k", options.passphrase, "The passphrase itself, which other users can see");
  arguments.option("--kfile", options.passphrase_file, "A file that holds the passphrase");
  arguments.flag("--pbkdf2", options.pbkdf2, "Derive the key with PBKDF2, not the old way");
  arguments.option("--iter", options.iterations, "PBKDF2's iterations (10000); implies --pbkdf2");
  arguments.option("--md", options.digest,
                   "The derivation's digest (sha256; md5 before OpenSSL 1.1)");
  arguments.option("-S", options.salt, "The salt in hex; it is then not part of the file");
  arguments.option("--saltlen", options.salt_size, "PBKDF2's salt size (8)");
  arguments.flag("--nosalt", options.no_salt, "Use no salt");
  arguments.flag("-p", options.print_key, "Print the salt, key and IV on standard error");
  arguments.flag("-P", options.only_print_key, "Print them on standard output, and do no more");
  arguments.flag("--salt,-v", options.ignored_flag, "Ignored");
  arguments.repeated("--bufsize,--provider,--engine,--propquery", options.ignored_values,
                     "Ignored");
}

void rewrite_enc_options(std::vector<std::string>& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t dashes = words[i].find_first_not_of('-');
    if (dashes == 0 || dashes == std::string::npos) continue;
    const std::string name = words[i].substr(dashes);
    if (dashes == 1 && name.size() > 1) {
      words[i] = (takes_value(name) || is_flag(name) ? "--" : "--cipher=") + name;
    }
    if (takes_value(name)) ++i;
  }
}

}  // namespace gpucrypt::cli
