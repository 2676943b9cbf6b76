// Recipients and identities, as people keep them in files.
#pragma once

#include "src/age/keys/key_set.h"

namespace gpucrypt::age {

// Each adds all that the file holds, or fails and adds nothing. `name` is for what the user is
// told.
void add_recipients(KeySet& keys, std::string_view file, const std::string& name);
void add_identities(KeySet& keys, std::string_view file, const std::string& name);

// Writes a new identity with this prefix, and a terminating zero.
void generate_identity(std::string_view prefix, char* text);

}  // namespace gpucrypt::age
