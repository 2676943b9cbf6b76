#include "src/age/keys/locked_identity.h"

namespace gpucrypt::age {

const Identities& LockedIdentity::unlocked(const User& user) const {
  const std::lock_guard lock(unlocking_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!identities_) identities_ = lock_.open(user.passphrase_of_key(lock_.name));
    if (!identities_) bad_key("wrong passphrase for {}", lock_.name);
    return *identities_;
  } catch (const Error&) {
    failure_ = std::current_exception();
    throw;
  }
}

std::optional<FileKey> LockedIdentity::unwrap(const Header& header, const User& user) const {
  if (lock_.may_fit && !lock_.may_fit(header)) return std::nullopt;
  for (const auto& identity : unlocked(user)) {
    if (auto file_key = identity->unwrap(header, user)) return file_key;
  }
  return std::nullopt;
}

Recipients LockedIdentity::recipients(const User& user) const {
  if (lock_.recipient != nullptr) return {lock_.recipient};
  Recipients all;
  for (const auto& identity : unlocked(user)) {
    for (const auto& recipient : identity->recipients(user)) all.push_back(recipient);
  }
  return all;
}

}  // namespace gpucrypt::age
