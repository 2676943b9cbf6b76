#pragma once

#include <gpucrypt_age.h>

#include <functional>
#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "src/base/owned.h"
#include "src/cli/commands/age/file_options.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// The library's set of keys, filled from what a command was given. Its questions go to the
// terminal.
class AgeKeys {
 public:
  explicit AgeKeys(const KeyAccess& access);
  AgeKeys(const AgeKeys&) = delete;
  AgeKeys& operator=(const AgeKeys&) = delete;

  const gpucrypt_age_keys* get() const { return keys_.get(); }

  // An error names `origin`.
  void add(gpucrypt_age_key_kind kind, ConstBytes text, const std::string& origin);
  void add_files(gpucrypt_age_key_kind kind, const std::vector<std::string>& paths);
  void add_recipients(const RecipientOptions& options);
  void add_passphrase(const SecretBytes& passphrase);

  // For opening. The passphrase is fetched once, when the first file needs it, on any thread.
  void add_openers(const std::vector<std::string>& identity_files,
                   const PassphraseSource& passphrase);
  void fetch_passphrase() const;
  bool may_use_passphrase() const { return passphrase_.valid(); }

  // The public keys, one a line.
  std::string recipients() const;

 private:
  static int prompt(void* self, gpucrypt_age_prompt_kind kind, const char* message, void* answer,
                    size_t* size);
  SecretBytes answer_to(gpucrypt_age_prompt_kind kind, const std::string& message);

  PassphraseSource key_passphrase_source_;
  std::optional<SecretBytes> key_passphrase_;
  std::shared_future<void> passphrase_;
  Owned<gpucrypt_age_keys> keys_{nullptr, gpucrypt_age_keys_free};
};

}  // namespace gpucrypt::cli
