// Keys that an age-plugin-* program serves (https://c2sp.org/age-plugin).
#pragma once

#include "src/age/keys/key.h"

namespace gpucrypt::age {

// "age1NAME1..." and "AGE-PLUGIN-NAME-1...". Each gives null unless the text is such a key.
std::shared_ptr<const Recipient> parse_plugin_recipient(std::string_view line);
std::shared_ptr<const Identity> parse_plugin_identity(std::string_view line);

}  // namespace gpucrypt::age
