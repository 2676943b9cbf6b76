#include "src/age/key_file.h"

#include <gpucrypt_age.h>

#include <algorithm>

#include "src/base/error.h"
#include "src/base/text_file.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view recipient_prefix = "age1";
constexpr std::string_view identity_prefix = "AGE-SECRET-KEY-1";
static_assert(identity_prefix.size() + bech32_data_size + 1 == GPUCRYPT_AGE_KEY_TEXT_SIZE);

template <class... Arguments>
[[noreturn]] void bad_key(Format<Arguments...> format, const Arguments&... arguments) {
  fail(GPUCRYPT_ERROR_KEY, format, arguments...);
}

// What a line is, if it is a key of a kind that age has and this does not; else empty. Only words
// that cannot be part of a secret are repeated.
std::string unsupported_kind(std::string_view line) {
  const auto first_word = [&](const char* ends, size_t from) {
    return in_quotes(line.substr(0, line.find_first_of(ends, from)));
  };
  for (const char* ssh : {"ssh-", "ecdsa-", "sk-"}) {
    if (line.starts_with(ssh)) return "the SSH key type " + first_word(" \t", 0);
  }
  if (line.starts_with("-----BEGIN AGE") || line.starts_with("age-encryption.org/")) {
    return "an encrypted key file (open it first)";
  }
  if (line.starts_with("-----BEGIN")) return "an SSH or PEM key";
  if (has_prefix(line, "AGE-SECRET-KEY-PQ-")) return "a post-quantum identity (AGE-SECRET-KEY-PQ-)";
  if (has_prefix(line, "age1pq1")) return "a post-quantum recipient (age1pq)";
  const size_t separator = line.rfind('1');
  const bool is_plugin = has_prefix(line, "AGE-PLUGIN-") || (has_prefix(line, recipient_prefix) &&
                                                             separator >= recipient_prefix.size());
  if (is_plugin && is_bech32(line)) {
    return "the plugin key type " + in_quotes(line.substr(0, separator));
  }
  return {};
}

[[noreturn]] void explain(std::string_view line, const char* wanted, std::string_view prefix) {
  if (const std::string kind = unsupported_kind(line); !kind.empty()) {
    bad_key("{} is not supported: only X25519 keys ({}...) and passphrases are", kind, prefix);
  }
  const auto is_stray = [](char c) {
    return static_cast<uint8_t>(c) <= ' ' || static_cast<uint8_t>(c) > '~';
  };
  const size_t stray = std::find_if(line.begin(), line.end(), is_stray) - line.begin();
  if (stray < line.size() &&
      (has_prefix(line, prefix) || line.find(prefix) != std::string_view::npos)) {
    bad_key("the {} has a stray character at position {}, such as a space that does not show",
            wanted, stray + 1);
  }
  if (has_prefix(line, prefix)) {
    bad_key("the {} is mistyped: its length, letter case or checksum is wrong", wanted);
  }
  const char* found = has_prefix(line, identity_prefix)    ? "found a secret key where the "
                      : has_prefix(line, recipient_prefix) ? "found a public key where the "
                                                           : "found no key where the ";
  bad_key("{}{} ({}...) should be", found, wanted, prefix);
}

PublicKey read_recipient(std::string_view line) {
  PublicKey recipient{};
  if (!from_bech32(recipient_prefix, line, recipient)) explain(line, "recipient", recipient_prefix);
  return recipient;
}

Identity read_identity(std::string_view line) {
  Key secret;
  if (!from_bech32(identity_prefix, line, secret)) explain(line, "identity", identity_prefix);
  return {secret, public_key_of(secret)};
}

// At most `room` keys, one from each line that is more than spaces and a comment.
template <class T>
std::vector<T> read_keys(std::string_view file, size_t room, T (*read)(std::string_view)) {
  if (file.size() > GPUCRYPT_AGE_MAX_TEXT_SIZE) {
    bad_key("a text of keys may have at most {} bytes", GPUCRYPT_AGE_MAX_TEXT_SIZE);
  }
  const SecretBytes decoded = decode_text(file);
  std::string_view rest = as_text(decoded);
  const bool has_lines = rest.find_first_of("\r\n") != std::string_view::npos;
  std::vector<T> keys;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view whole_line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(whole_line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
    const std::string_view line = trimmed(whole_line.substr(0, whole_line.find('#')));
    if (line.empty()) continue;
    if (keys.size() == room) bad_key("there are more than {} keys", GPUCRYPT_AGE_MAX_KEYS);
    try {
      keys.push_back(read(line));
    } catch (const Error& error) {
      fail(error.status(), "{}{}", has_lines ? text("line {}: ", number) : "", error.what());
    }
  }
  if (keys.empty()) bad_key("no key found");
  return keys;
}

}  // namespace

void KeySet::add_recipients(std::string_view file) {
  const auto found = read_keys(file, GPUCRYPT_AGE_MAX_KEYS - recipients.size(), read_recipient);
  recipients.insert(recipients.end(), found.begin(), found.end());
}

void KeySet::add_identities(std::string_view file) {
  for (const Identity& identity :
       read_keys(file, GPUCRYPT_AGE_MAX_KEYS - recipients.size(), read_identity)) {
    identities.push_back(identity);
    recipients.push_back(identity.recipient);
  }
}

void KeySet::set_passphrase(ConstBytes bytes) {
  if (bytes.empty()) bad_key("the passphrase is empty");
  passphrase = SecretBytes(bytes.begin(), bytes.end());
}

void generate_identity(char* text) {
  Key secret;
  fill_at_random(secret);
  to_bech32(identity_prefix, secret, text);
  text[identity_prefix.size() + bech32_data_size] = '\0';
}

std::string recipient_text(const PublicKey& recipient) {
  std::string text(recipient_prefix.size() + bech32_data_size, '\0');
  to_bech32(recipient_prefix, recipient, text.data());
  return text;
}

}  // namespace gpucrypt::age
