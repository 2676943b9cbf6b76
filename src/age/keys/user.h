// The person or program that answers a key's questions.
#pragma once

#include <gpucrypt_age.h>

#include <mutex>
#include <optional>
#include <string>

#include "src/base/secret.h"

namespace gpucrypt::age {

class User {
 public:
  void set_prompt(gpucrypt_age_prompt prompt, void* context) {
    prompt_ = prompt;
    context_ = context;
  }

  // Nothing if there is no answer, or nobody to ask. Control characters are not passed on.
  std::optional<SecretBytes> ask(gpucrypt_age_prompt_kind kind, std::string message) const;
  bool tell(const std::string& message) const {
    return ask(GPUCRYPT_AGE_NOTICE, message).has_value();
  }

  // With nobody to ask, this is `passphrase`. Throws if there is none.
  SecretBytes passphrase_of_key(const std::string& key_name) const;

  SecretBytes passphrase;  // of files; empty if there is none
  unsigned plugin_timeout = GPUCRYPT_AGE_PLUGIN_TIMEOUT;

 private:
  gpucrypt_age_prompt prompt_ = nullptr;
  void* context_ = nullptr;
  mutable std::mutex asking_;
};

}  // namespace gpucrypt::age
