#include "src/age/keys/user.h"

#include <algorithm>

#include "src/base/error.h"

namespace gpucrypt::age {

std::optional<SecretBytes> User::ask(gpucrypt_age_prompt_kind kind, std::string message) const {
  if (prompt_ == nullptr) return std::nullopt;
  std::ranges::replace_if(
      message, [](uint8_t c) { return (c < ' ' && c != '\n') || c == 127; }, '?');
  SecretBytes answer(GPUCRYPT_AGE_MAX_ANSWER_SIZE);
  size_t size = 0;
  const std::lock_guard lock(asking_);
  if (prompt_(context_, kind, message.c_str(), answer.data(), &size) != 0 || size > answer.size()) {
    return std::nullopt;
  }
  answer.resize(size);
  return answer;
}

SecretBytes User::passphrase_of_key(const std::string& key_name) const {
  const std::optional<SecretBytes> answer =
      prompt_ != nullptr ? ask(GPUCRYPT_AGE_ASK_KEY_PASSPHRASE, "Passphrase for " + key_name)
                         : passphrase;
  if (!answer || answer->empty()) {
    fail(GPUCRYPT_ERROR_KEY, "{} is an encrypted key file, and no passphrase was given for it",
         key_name);
  }
  return *answer;
}

}  // namespace gpucrypt::age
