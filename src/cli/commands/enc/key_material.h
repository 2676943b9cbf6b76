// The key and IV that `openssl enc` would use.
#pragma once

#include <gpucrypt.h>

#include "src/cli/commands/enc/options.h"
#include "src/cli/io/input_file.h"

namespace gpucrypt::cli {

struct KeyMaterial {
  SecretBytes key;
  SecretBytes iv;
  SecretBytes salt;
  SecretBytes header;  // what is to be written before the ciphertext
  bool salt_is_in_file = false;
};

// The paths that the key and the passphrase are read from, other than as the input's first line.
std::vector<std::string> key_files(const EncOptions& options);

// The passphrase, unless there is only a raw key. With `-pass stdin` it is the first line of
// `input`, if that is standard input.
std::optional<SecretBytes> read_passphrase(const EncOptions& options, InputFile& input);

// When decrypting, takes the salt from the start of `ciphertext` if it is there.
KeyMaterial make_key_material(const EncOptions& options, const gpucrypt_algorithm& cipher,
                              const std::optional<SecretBytes>& passphrase,
                              InputStream& ciphertext);

// Takes the start of what is being decrypted. OpenSSL 1.1 wrote a header even under -S, and
// OpenSSL 3 does not read one then.
void warn_about_unread_header(std::string_view ciphertext, const KeyMaterial& material);

}  // namespace gpucrypt::cli
