// Putting a file's key into a header, and taking it out again.
#pragma once

#include "src/age/format/header.h"
#include "src/age/key_file.h"

namespace gpucrypt::age {

struct NewFile {
  Key payload_key;
  std::string header;
};

NewFile create_file(const KeySet& keys);

// The payload key, once the header's MAC has verified.
Key unlock_file(const Header& header, const KeySet& keys);

bool needs_passphrase(const Header& header);

}  // namespace gpucrypt::age
