#include "src/cli/commands/enc/options.h"

#include <gpucrypt.h>

#include <algorithm>
#include <string_view>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

// Options of one group override each other, so that the last counts.
struct Option {
  std::string_view name;
  bool takes_value;
  std::string_view group = name;
};

// clang-format off
constexpr Option known_options[] = {
    {"in", true}, {"out", true}, {"K", true}, {"iv", true}, {"pass", true}, {"S", true},
    {"saltlen", true}, {"md", true}, {"iter", true}, {"k", true}, {"kfile", true, "k"},
    {"cipher", true, ""}, {"bufsize", true}, {"engine", true}, {"provider", true},
    {"provider-path", true}, {"provparam", true}, {"propquery", true},
    {"e", false}, {"d", false}, {"a", false}, {"base64", false, "a"}, {"A", false},
    {"nopad", false}, {"pbkdf2", false}, {"long-salt", false}, {"v", false}, {"help", false},
    {"salt", false}, {"nosalt", false, "salt"}, {"p", false}, {"P", false, "p"},
    {"no-sync", false},
};
// clang-format on

const Option* option_named(std::string_view name) {
  const auto* found = std::ranges::find(known_options, name, &Option::name);
  return found == std::end(known_options) ? nullptr : found;
}

// An option with its value, or any other word, as CLI11 is to see it.
struct Phrase {
  std::string_view group;
  std::vector<std::string> words;
};

// Consumes the word at `next`, and the one after if that is its value.
Phrase take_phrase(const std::vector<std::string>& words, size_t& next) {
  const std::string& word = words[next++];
  const size_t dashes = word.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) return {"", {word}};
  const size_t equals = word.find('=');
  const std::string name = word.substr(dashes, equals - dashes);
  const Option* option = option_named(name);
  if (option == nullptr || (equals != std::string::npos && !option->takes_value)) {
    const bool is_cipher =
        dashes == 1 ? word.size() > 2 : gpucrypt_algorithm_named(name.c_str()) != nullptr;
    return {"", {is_cipher ? "--cipher=" + word.substr(dashes) : word}};
  }
  Phrase phrase{option->group, {(name.size() == 1 ? "-" : "--") + name}};
  if (equals != std::string::npos) {
    phrase.words.push_back(word.substr(equals + 1));
  } else if (option->takes_value && next < words.size()) {
    phrase.words.push_back(words[next++]);
  }
  return phrase;
}

}  // namespace

void declare_enc_options(Arguments& arguments, EncOptions& options) {
  arguments.repeated("--cipher", options.ciphers,
                     "The cipher; -aes-256-ctr and the like say the same");
  arguments.flag("-e", options.encrypt, "Encrypt (the default)");
  arguments.flag("-d", options.decrypt, "Decrypt");
  arguments.option("--in", options.in, "The input file (default: standard input)");
  arguments.option("--out", options.out, "The output file (default: standard output)");
  arguments.flag("--no-sync", options.no_sync, "Do not wait until the output is on the disk");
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
  arguments.option("--saltlen", options.salt_size,
                   "PBKDF2's salt size (8); more than 16 counts as 16");
  arguments.flag("--long-salt", options.long_salt,
                 "Let --saltlen be up to 64, as gpucrypt 1.0.0 did");
  arguments.flag("--nosalt", options.no_salt, "Use no salt");
  arguments.flag("-p", options.print_key, "Print the salt, key and IV on standard error");
  arguments.flag("-P", options.only_print_key, "Print them on standard output, and do no more");
  arguments.flag("--salt,-v", options.ignored_flag, "Ignored");
  arguments.repeated("--bufsize,--provider,--provider-path,--provparam,--engine,--propquery",
                     options.ignored_values, "Ignored");
}

void rewrite_enc_options(std::vector<std::string>& words) {
  std::vector<Phrase> phrases;
  for (size_t next = 0; next < words.size();) {
    Phrase phrase = take_phrase(words, next);
    const auto is_k = [](const Phrase& earlier) { return earlier.words[0] == "-k"; };
    if (phrase.words[0] == "--kfile" && std::ranges::any_of(phrases, is_k)) {
      warn(
          "-k is ignored, since -kfile follows it; gpucrypt 1.0.0 used -k, and its files need that "
          "alone");
    }
    std::erase_if(phrases, [&](const Phrase& earlier) {
      return !phrase.group.empty() && earlier.group == phrase.group;
    });
    phrases.push_back(std::move(phrase));
  }
  words.clear();
  for (const Phrase& phrase : phrases)
    words.insert(words.end(), phrase.words.begin(), phrase.words.end());
}

}  // namespace gpucrypt::cli
