// Putting a file's key into a header, and taking it out again.
#pragma once

#include "src/age/keys/key_set.h"

namespace gpucrypt::age {

struct NewFile {
  Key payload_key;
  std::string header;
};

NewFile create_file(const KeySet& keys);

// The file's key, once the header's MAC has verified.
FileKey unlock_file(const Header& header, const KeySet& keys);

Key payload_key(const Header& header, const FileKey& file_key);

// A header for other keys, under which the same payload opens.
std::string rewrap_file_key(const Header& old, const FileKey& file_key, const KeySet& keys);

bool needs_passphrase(const Header& header);

}  // namespace gpucrypt::age
