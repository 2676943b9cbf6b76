#include "src/age/keys/envelope.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "src/age/keys/post_quantum.h"
#include "src/base/base64.h"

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

Key scrypt_wrapping_key(ConstBytes passphrase, std::string_view salt, unsigned work_factor) {
  return scrypt(passphrase, text("age-encryption.org/v1/scrypt{}", salt), work_factor);
}

Key header_mac(const Header& header, const FileKey& file_key) {
  return hmac_sha256(hkdf_sha256(file_key, {}, "header"), as_bytes(text_under_mac(header)));
}

Stanza scrypt_stanza(ConstBytes passphrase, const FileKey& file_key) {
  const std::string salt = random_text(salt_size);
  return {std::string(scrypt_type),
          {to_base64(as_bytes(salt), Base64::unpadded), text("{}", usual_work_factor)},
          wrap_key(scrypt_wrapping_key(passphrase, salt, usual_work_factor), file_key)};
}

FileKey key_by_passphrase(const Stanza& stanza, ConstBytes passphrase) {
  if (passphrase.empty()) bad_key("the file needs a passphrase");
  const Key key = scrypt_wrapping_key(passphrase, decoded_argument(stanza, 0, 2, salt_size),
                                      std::stoul(stanza.arguments[1]));
  const std::optional<FileKey> file_key = unwrap_key(key, stanza.body);
  if (!file_key) bad_key("wrong passphrase");
  return *file_key;
}

// Some writers add a meaningless stanza, to keep readers tolerant.
bool is_grease(const Stanza& stanza) { return stanza.type.ends_with("-grease"); }

// A remark on the kinds of key that would help, unless that is only the usual one.
std::string other_types(const Header& header) {
  std::set<std::string_view> types;
  std::string list;
  for (const Stanza& stanza : header.stanzas) {
    if (stanza.type == x25519_type || is_grease(stanza) || !types.insert(stanza.type).second)
      continue;
    list += text("{}{}", list.empty() ? "" : ", ", in_quotes(stanza.type));
    if (types.size() == most_types_named) break;
  }
  return list.empty() ? list : "; it has recipients of the kind " + list;
}

FileKey key_by_identity(const Header& header, const KeySet& keys) {
  bool has_identity = false;
  for (const bool asking : {false, true}) {
    for (const auto& [recipient, identity] : keys.entries) {
      if (identity == nullptr || identity->may_ask_user() != asking) continue;
      has_identity = true;
      if (const auto file_key = identity->unwrap(header, keys.user)) return *file_key;
    }
  }
  bad_key("{}{}",
          has_identity ? "no identity matches any of the file's recipients"
                       : "the file needs an identity (a secret key)",
          other_types(header));
}

bool is_post_quantum(const WrappedKey& wrapped) {
  return wrapped.labels.contains(std::string(post_quantum_label));
}

WrappedKey wrap_for(const KeySet& keys, const FileKey& file_key) {
  const SecretBytes& passphrase = keys.user.passphrase;
  if (passphrase.empty() == keys.entries.empty()) {
    bad_key("{}", passphrase.empty() ? "a file needs a recipient or a passphrase"
                                     : "a file cannot have both a passphrase and recipients");
  }
  if (!passphrase.empty()) return {{scrypt_stanza(passphrase, file_key)}};
  WrappedKey all;
  for (const auto& recipient : keys.recipients()) {
    const WrappedKey one = recipient->wrap(file_key, keys.user);
    if (all.stanzas.empty()) all.labels = one.labels;
    if (is_post_quantum(one) != is_post_quantum(all)) {
      bad_key(
          "post-quantum and classical recipients cannot be mixed: a quantum computer would open "
          "the file by the classical one");
    }
    if (one.labels != all.labels)
      bad_key("these recipients cannot be mixed: a plugin gives them different labels");
    all.stanzas.insert(all.stanzas.end(), one.stanzas.begin(), one.stanzas.end());
  }
  return all;
}

std::string finish_header(Header& header, const FileKey& file_key) {
  header.mac = as_text(header_mac(header, file_key));
  std::string formatted = format_header(header);
  // Long keys or a plugin's stanzas must not make a file that would be refused.
  parse_header(formatted);
  return formatted;
}

}  // namespace

NewFile create_file(const KeySet& keys) {
  FileKey file_key;
  fill_at_random(file_key);
  Header header = {wrap_for(keys, file_key).stanzas, {}, random_text(payload_nonce_size)};
  return {payload_key(header, file_key), finish_header(header, file_key)};
}

FileKey unlock_file(const Header& header, const KeySet& keys) {
  const FileKey file_key = needs_passphrase(header)
                               ? key_by_passphrase(header.stanzas.front(), keys.user.passphrase)
                               : key_by_identity(header, keys);
  const Key mac = header_mac(header, file_key);
  if (CRYPTO_memcmp(mac.data(), header.mac.data(), mac.size()) != 0) {
    fail(GPUCRYPT_ERROR_AUTHENTICATION, "the file's header was altered: its MAC does not verify");
  }
  return file_key;
}

Key payload_key(const Header& header, const FileKey& file_key) {
  return hkdf_sha256(file_key, as_bytes(header.nonce), "payload");
}

std::string rewrap_file_key(const Header& old, const FileKey& file_key, const KeySet& keys) {
  const WrappedKey wrapped = wrap_for(keys, file_key);
  const auto is_classical = [](const Stanza& each) {
    return each.type != post_quantum_type && !is_grease(each);
  };
  if (is_post_quantum(wrapped) && std::ranges::any_of(old.stanzas, is_classical)) {
    bad_key(
        "moving a file to post-quantum keys needs a new file key (--reencrypt): any copy of its "
        "old header would give this one away");
  }
  Header header = {wrapped.stanzas, {}, old.nonce};
  return finish_header(header, file_key);
}

bool needs_passphrase(const Header& header) { return header.stanzas.front().type == scrypt_type; }

}  // namespace gpucrypt::age
