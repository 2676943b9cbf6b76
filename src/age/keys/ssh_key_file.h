// SSH's private key files: OpenSSH's own format, and the PEM forms that it also reads.
#pragma once

#include "src/age/keys/key.h"

namespace gpucrypt::age {

// `name` is for the question about its passphrase, if it has one.
std::shared_ptr<const Identity> parse_ssh_key_file(std::string_view file, const std::string& name);

}  // namespace gpucrypt::age
