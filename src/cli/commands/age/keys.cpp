#include "src/cli/commands/age/keys.h"

#include <unistd.h>

#include "src/base/owned.h"
#include "src/cli/secrets/read_secret.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

AgeKeys::AgeKeys() { check(gpucrypt_age_keys_new(&keys_)); }

void AgeKeys::add(gpucrypt_age_key_kind kind, ConstBytes text, const std::string& origin) {
  check(gpucrypt_age_keys_add(keys_, kind, text.data(), text.size()), origin);
}

void AgeKeys::add_files(gpucrypt_age_key_kind kind, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    // The error for a missing file would print the key.
    if (upper_case(path).find("AGE-SECRET-KEY-") != std::string::npos &&
        access(path.c_str(), F_OK) != 0) {
      fail("give the file that holds a key, not the key");
    }
    add(kind, secret_file(path, GPUCRYPT_AGE_MAX_TEXT_SIZE), path == "-" ? "standard input" : path);
  }
}

void AgeKeys::add_passphrase(const SecretBytes& passphrase) {
  check(
      gpucrypt_age_keys_add(keys_, GPUCRYPT_AGE_PASSPHRASE, passphrase.data(), passphrase.size()));
}

std::string AgeKeys::recipients() const {
  char* text = nullptr;
  check(gpucrypt_age_keys_recipients(keys_, &text));
  return Owned<char>(text, gpucrypt_free_text).get();
}

}  // namespace gpucrypt::cli
