#include "src/cli/commands/age/keys.h"

#include <unistd.h>

#include <algorithm>

#include "src/base/spans.h"
#include "src/cli/secrets/read_secret.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

AgeKeys::AgeKeys(const KeyAccess& access) : key_passphrase_source_(access.passphrase) {
  gpucrypt_age_keys* keys = nullptr;
  check(gpucrypt_age_keys_new(&keys));
  keys_.reset(keys);
  check(gpucrypt_age_keys_set_prompt(keys, prompt, this));
  check(gpucrypt_age_keys_set_plugin_timeout(keys, access.plugin_timeout));
}

void AgeKeys::add(gpucrypt_age_key_kind kind, ConstBytes text, const std::string& origin) {
  check(gpucrypt_age_keys_add_named(keys_.get(), kind, text.data(), text.size(), origin.c_str()),
        origin);
}

void AgeKeys::add_files(gpucrypt_age_key_kind kind, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    // The error for a missing file would print the key.
    for (const char* mark : {"AGE-SECRET-KEY-", "AGE-PLUGIN-", "PRIVATE KEY-----"}) {
      if (upper_case(path).find(mark) != std::string::npos && access(path.c_str(), F_OK) != 0) {
        fail("there is no such file: give the file that holds a key, not the key");
      }
    }
    add(kind, secret_file(path, GPUCRYPT_AGE_MAX_TEXT_SIZE), path == "-" ? "standard input" : path);
  }
}

void AgeKeys::add_recipients(const RecipientOptions& options) {
  for (size_t i = 0; i < options.keys.size(); ++i) {
    add(GPUCRYPT_AGE_RECIPIENTS, as_bytes(options.keys[i]),
        options.keys.size() == 1 ? "-r" : text("-r number {}", i + 1));
  }
  add_files(GPUCRYPT_AGE_RECIPIENTS, options.files);
}

void AgeKeys::add_passphrase(const SecretBytes& passphrase) {
  check(gpucrypt_age_keys_add(keys_.get(), GPUCRYPT_AGE_PASSPHRASE, passphrase.data(),
                              passphrase.size()));
}

void AgeKeys::add_openers(const std::vector<std::string>& identity_files,
                          const PassphraseSource& passphrase) {
  add_files(GPUCRYPT_AGE_IDENTITIES, identity_files);
  // A script that gives identities expects no question about the file.
  if (!identity_files.empty() && !passphrase.is_named()) return;
  passphrase_ = std::async(std::launch::deferred,
                           [=, this] { add_passphrase(passphrase.fetch("Passphrase: ", false)); });
}

void AgeKeys::fetch_passphrase() const {
  if (passphrase_.valid()) std::shared_future<void>(passphrase_).get();
}

std::string AgeKeys::recipients() const {
  char* text = nullptr;
  check(gpucrypt_age_keys_recipients(keys_.get(), &text));
  return Owned<char>(text, gpucrypt_free_text).get();
}

SecretBytes AgeKeys::answer_to(gpucrypt_age_prompt_kind kind, const std::string& message) {
  if (kind == GPUCRYPT_AGE_NOTICE) {
    warn(message);
    return {};
  }
  if (kind == GPUCRYPT_AGE_ASK_KEY_PASSPHRASE && key_passphrase_source_.is_named()) {
    if (!key_passphrase_) key_passphrase_ = key_passphrase_source_.fetch("", false);
    return *key_passphrase_;
  }
  const std::string question =
      std::string(trimmed(message)) + (trimmed(message).ends_with(':') ? " " : ": ");
  const bool is_secret = kind == GPUCRYPT_AGE_ASK_KEY_PASSPHRASE || kind == GPUCRYPT_AGE_ASK_SECRET;
  return is_secret ? secret_from_terminal(question.c_str(), false) : line_from_terminal(question);
}

int AgeKeys::prompt(void* self, gpucrypt_age_prompt_kind kind, const char* message, void* answer,
                    size_t* size) {
  try {
    const SecretBytes given = static_cast<AgeKeys*>(self)->answer_to(kind, message);
    if (given.size() > GPUCRYPT_AGE_MAX_ANSWER_SIZE)
      fail("an answer has at most {} bytes", GPUCRYPT_AGE_MAX_ANSWER_SIZE);
    std::ranges::copy(given, static_cast<uint8_t*>(answer));
    *size = given.size();
    return 0;
  } catch (const std::exception& error) {
    warn(error.what());
    return 1;
  }
}

}  // namespace gpucrypt::cli
