// SSH's Ed25519 and RSA keys, as age uses them.
#pragma once

#include "src/age/keys/ssh_wire.h"

namespace gpucrypt::age {

constexpr std::string_view ssh_ed25519_type = "ssh-ed25519";
constexpr std::string_view ssh_rsa_type = "ssh-rsa";

// Of a sound SSH key that age has no use for.
class UnsupportedKey : public Error {
 public:
  explicit UnsupportedKey(const std::string& cause) : Error(GPUCRYPT_ERROR_KEY, cause) {}
};

// Whether the line begins as a public key of any type does.
bool is_ssh_public_key(std::string_view line);

// "TYPE BASE64 COMMENT", as in authorized_keys.
std::shared_ptr<const Recipient> parse_ssh_recipient(std::string_view line);

// From a public key in SSH's encoding.
std::shared_ptr<const Recipient> ssh_recipient(std::string_view wire);
bool has_stanza_for(const Header& header, std::string_view wire);

std::shared_ptr<const Identity> ssh_ed25519_identity(ConstBytes seed);
std::shared_ptr<const Identity> ssh_rsa_identity(Owned<EVP_PKEY> key);

// From OpenSSL's named parameters: n and e, or all of a private key's.
Owned<EVP_PKEY> rsa_key(const std::vector<std::pair<const char*, const BIGNUM*>>& numbers);

}  // namespace gpucrypt::age
