#include "src/age/keys/envelope.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "src/base/base64.h"
#include "src/base/error.h"

namespace gpucrypt::age {
namespace {

// 256 MiB and about a second, as with age itself.
constexpr unsigned usual_work_factor = 18;
constexpr size_t most_types_named = 4;

std::string random_text(size_t size) {
  std::vector<uint8_t> bytes(size);
  fill_at_random(bytes);
  return std::string(as_text(bytes));
}

Key x25519_wrap_key(const Key& shared, std::string_view share, const PublicKey& recipient) {
  return hkdf_sha256(shared, as_bytes(text("{}{}", share, as_text(recipient))),
                     "age-encryption.org/v1/X25519");
}

Key scrypt_wrap_key(ConstBytes passphrase, std::string_view salt, unsigned work_factor) {
  return scrypt(passphrase, text("age-encryption.org/v1/scrypt{}", salt), work_factor);
}

std::string header_mac(const Header& header, const FileKey& file_key) {
  return hmac_sha256(hkdf_sha256(file_key, {}, "header"), text_under_mac(header));
}

Key payload_key(const Header& header, const FileKey& file_key) {
  return hkdf_sha256(file_key, as_bytes(header.nonce), "payload");
}

Stanza x25519_stanza(const PublicKey& recipient, const FileKey& file_key) {
  Key ephemeral;
  fill_at_random(ephemeral);
  const PublicKey share = public_key_of(ephemeral);
  const std::optional<Key> shared = shared_secret(ephemeral, recipient);
  if (!shared) {
    fail(GPUCRYPT_ERROR_KEY, "the recipient {} is a point of low order, which would hide nothing",
         recipient_text(recipient));
  }
  return {std::string(x25519_type),
          {to_base64(share, Base64::unpadded)},
          wrap(x25519_wrap_key(*shared, as_text(share), recipient), file_key)};
}

Stanza scrypt_stanza(ConstBytes passphrase, const FileKey& file_key) {
  const std::string salt = random_text(salt_size);
  return {std::string(scrypt_type),
          {to_base64(as_bytes(salt), Base64::unpadded), text("{}", usual_work_factor)},
          wrap(scrypt_wrap_key(passphrase, salt, usual_work_factor), file_key)};
}

FileKey key_by_passphrase(const Stanza& stanza, ConstBytes passphrase) {
  if (passphrase.empty()) fail(GPUCRYPT_ERROR_KEY, "the file needs a passphrase");
  const Key key =
      scrypt_wrap_key(passphrase, from_base64(stanza.arguments[0], Base64::unpadded).value(),
                      std::stoul(stanza.arguments[1]));
  const std::optional<FileKey> file_key = unwrap(key, stanza.body);
  if (!file_key) fail(GPUCRYPT_ERROR_KEY, "wrong passphrase");
  return *file_key;
}

// A remark on the stanzas that were passed over, for when no other one helped.
std::string unsupported_types(const Header& header) {
  std::vector<std::string_view> types;
  std::string list;
  for (const Stanza& stanza : header.stanzas) {
    // Some writers add a meaningless "grease" stanza, to keep readers tolerant.
    if (stanza.type == x25519_type || stanza.type.ends_with("-grease")) continue;
    if (std::find(types.begin(), types.end(), stanza.type) != types.end()) continue;
    list += text("{}{}", types.empty() ? "" : ", ", in_quotes(stanza.type));
    types.emplace_back(stanza.type);
    if (types.size() == most_types_named) break;
  }
  return list.empty() ? list : "; it has recipients of an unsupported kind: " + list;
}

FileKey key_by_identity(const Header& header, const std::vector<Identity>& identities) {
  for (const Stanza& stanza : header.stanzas) {
    if (stanza.type != x25519_type) continue;
    const std::string share = from_base64(stanza.arguments[0], Base64::unpadded).value();
    for (const Identity& identity : identities) {
      const std::optional<Key> shared = shared_secret(identity.secret, as_bytes(share));
      if (!shared) {
        fail(GPUCRYPT_ERROR_FORMAT, "the age header is malformed: an X25519 share is of low order");
      }
      const Key key = x25519_wrap_key(*shared, share, identity.recipient);
      if (const auto file_key = unwrap(key, stanza.body)) return *file_key;
    }
  }
  fail(GPUCRYPT_ERROR_KEY, "{}{}",
       identities.empty() ? "the file needs an identity (a secret key)"
                          : "no identity matches any of the file's recipients",
       unsupported_types(header));
}

}  // namespace

NewFile create_file(const KeySet& keys) {
  if (keys.passphrase.empty() == keys.recipients.empty()) {
    fail(GPUCRYPT_ERROR_KEY, "{}",
         keys.passphrase.empty() ? "a file needs a recipient or a passphrase"
                                 : "a file cannot have both a passphrase and recipients");
  }
  FileKey file_key;
  fill_at_random(file_key);
  Header header;
  if (!keys.passphrase.empty()) header.stanzas.push_back(scrypt_stanza(keys.passphrase, file_key));
  for (const PublicKey& recipient : keys.recipients) {
    header.stanzas.push_back(x25519_stanza(recipient, file_key));
  }
  header.mac = header_mac(header, file_key);
  header.nonce = random_text(payload_nonce_size);
  return {payload_key(header, file_key), format_header(header)};
}

Key unlock_file(const Header& header, const KeySet& keys) {
  const FileKey file_key = needs_passphrase(header)
                               ? key_by_passphrase(header.stanzas.front(), keys.passphrase)
                               : key_by_identity(header, keys.identities);
  const std::string mac = header_mac(header, file_key);
  if (CRYPTO_memcmp(mac.data(), header.mac.data(), mac.size()) != 0) {
    fail(GPUCRYPT_ERROR_AUTHENTICATION, "the file's header was altered: its MAC does not verify");
  }
  return payload_key(header, file_key);
}

bool needs_passphrase(const Header& header) { return header.stanzas.front().type == scrypt_type; }

}  // namespace gpucrypt::age
