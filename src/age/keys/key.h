// What each kind of key does. Several threads may use one key at once.
#pragma once

#include <memory>
#include <set>

#include "src/age/format/header.h"
#include "src/age/format/primitives.h"
#include "src/age/keys/user.h"
#include "src/base/error.h"

namespace gpucrypt::age {

constexpr std::string_view post_quantum_label = "postquantum";

struct WrappedKey {
  std::vector<Stanza> stanzas;
  // All the recipients of a file must have the same.
  std::set<std::string> labels = {};
};

class Recipient {
 public:
  virtual ~Recipient() = default;
  virtual WrappedKey wrap(const FileKey& file_key, const User& user) const = 0;
  virtual std::string to_text() const = 0;
};

using Recipients = std::vector<std::shared_ptr<const Recipient>>;

class Identity {
 public:
  virtual ~Identity() = default;

  // Nothing if no stanza is for this key.
  virtual std::optional<FileKey> unwrap(const Header& header, const User& user) const = 0;
  virtual Recipients recipients(const User& user) const = 0;

  // Such keys are tried last.
  virtual bool may_ask_user() const { return false; }
};

using Identities = std::vector<std::shared_ptr<const Identity>>;

template <class... Arguments>
[[noreturn]] void bad_key(Format<Arguments...> format, const Arguments&... arguments) {
  fail(GPUCRYPT_ERROR_KEY, format, arguments...);
}

}  // namespace gpucrypt::age
