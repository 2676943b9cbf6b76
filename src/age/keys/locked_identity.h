#pragma once

#include <functional>

#include "src/age/keys/key.h"

namespace gpucrypt::age {

// The keys of a file that a passphrase protects. The user is asked once, and only if need be.
class LockedIdentity final : public Identity {
 public:
  struct Lock {
    std::string name;
    // Nothing for a wrong passphrase.
    std::function<std::optional<Identities>(const SecretBytes& passphrase)> open;
    // What is known without the passphrase, if anything.
    std::shared_ptr<const Recipient> recipient = nullptr;
    std::function<bool(const Header&)> may_fit = nullptr;
  };

  explicit LockedIdentity(Lock lock) : lock_(std::move(lock)) {}

  std::optional<FileKey> unwrap(const Header& header, const User& user) const override;
  Recipients recipients(const User& user) const override;
  bool may_ask_user() const override { return true; }

 private:
  const Identities& unlocked(const User& user) const;

  Lock lock_;
  mutable std::mutex unlocking_;
  mutable std::optional<Identities> identities_;
  mutable std::exception_ptr failure_;
};

}  // namespace gpucrypt::age
