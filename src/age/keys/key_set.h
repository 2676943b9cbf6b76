#pragma once

#include "src/age/keys/key.h"

namespace gpucrypt::age {

struct KeySet {
  // One of the two is null.
  struct Entry {
    std::shared_ptr<const Recipient> recipient;
    std::shared_ptr<const Identity> identity;
  };

  // The identities' too, which may need their passphrases.
  Recipients recipients() const {
    Recipients all;
    for (const auto& [recipient, identity] : entries) {
      const Recipients some =
          identity != nullptr ? identity->recipients(user) : Recipients{recipient};
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }

  std::vector<Entry> entries;
  User user;
};

}  // namespace gpucrypt::age
