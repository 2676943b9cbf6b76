#pragma once

#include <gpucrypt_age.h>

#include <string>
#include <vector>

#include "src/base/secret.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// The library's set of keys, filled from what a command was given.
class AgeKeys {
 public:
  AgeKeys();
  AgeKeys(const AgeKeys&) = delete;
  AgeKeys& operator=(const AgeKeys&) = delete;
  ~AgeKeys() { gpucrypt_age_keys_free(keys_); }

  const gpucrypt_age_keys* get() const { return keys_; }

  // An error names `origin`.
  void add(gpucrypt_age_key_kind kind, ConstBytes text, const std::string& origin);
  void add_files(gpucrypt_age_key_kind kind, const std::vector<std::string>& paths);
  void add_passphrase(const SecretBytes& passphrase);

  // The public keys, one a line.
  std::string recipients() const;

 private:
  gpucrypt_age_keys* keys_ = nullptr;
};

}  // namespace gpucrypt::cli
