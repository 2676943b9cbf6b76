#pragma once

#include "src/age/format/bytes.h"

namespace gpucrypt::age {

// The key derivation of OpenSSH's key files, which OpenSSL lacks.
void bcrypt_pbkdf(ConstBytes passphrase, ConstBytes salt, unsigned rounds, Bytes key);

}  // namespace gpucrypt::age
