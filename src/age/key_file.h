// Recipients and identities, as text and as people keep them in files.
#pragma once

#include <vector>

#include "src/age/format/primitives.h"

namespace gpucrypt::age {

struct Identity {
  Key secret;
  PublicKey recipient;
};

struct KeySet {
  std::vector<PublicKey> recipients;  // the identities' too
  std::vector<Identity> identities;
  SecretBytes passphrase;  // empty if there is none

  // Each adds all that the text holds, or fails and adds nothing.
  void add_recipients(std::string_view file);
  void add_identities(std::string_view file);
  void set_passphrase(ConstBytes bytes);
};

// Writes a new identity and a terminating zero: GPUCRYPT_AGE_KEY_TEXT_SIZE characters.
void generate_identity(char* text);

std::string recipient_text(const PublicKey& recipient);

}  // namespace gpucrypt::age
