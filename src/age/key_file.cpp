#include "src/age/key_file.h"

#include <algorithm>

#include "src/age/format/bech32.h"
#include "src/age/keys/locked_identity.h"
#include "src/age/keys/plugin.h"
#include "src/age/keys/post_quantum.h"
#include "src/age/keys/ssh.h"
#include "src/age/keys/ssh_key_file.h"
#include "src/age/keys/x25519.h"
#include "src/age/reader.h"
#include "src/base/text_file.h"

namespace gpucrypt::age {
namespace {

constexpr size_t npos = std::string_view::npos;

static_assert(x25519_identity_prefix.size() + bech32_size(sizeof(Key)) + 1 ==
              GPUCRYPT_AGE_KEY_TEXT_SIZE);
static_assert(post_quantum_identity_prefix.size() + bech32_size(sizeof(Key)) + 1 ==
              GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE);

// Only words that cannot be part of a secret are repeated.
[[noreturn]] void explain(std::string_view line, const char* wanted, std::string_view prefix) {
  const bool is_secret = has_prefix(line, "AGE-SECRET-KEY-") || has_prefix(line, "AGE-PLUGIN-");
  const bool is_public = has_prefix(line, x25519_recipient_prefix);
  const bool is_of_wanted_kind = prefix == x25519_recipient_prefix ? is_public : is_secret;
  const auto is_stray = [](uint8_t c) { return c <= ' ' || c > '~'; };
  const size_t stray = std::ranges::find_if(line, is_stray) - line.begin();
  if (stray < line.size() && (is_of_wanted_kind || line.find(prefix) != npos)) {
    bad_key("the {} has a stray character at position {}, such as a space that does not show",
            wanted, stray + 1);
  }
  if (is_of_wanted_kind)
    bad_key("the {} is mistyped: its length, letter case or checksum is wrong", wanted);
  const char* found = line.starts_with("-----BEGIN AGE") || line.starts_with("age-encryption.org/")
                          ? "an encrypted file"
                      : is_secret || line.find("PRIVATE KEY-----") != npos ? "a secret key"
                      : is_public || is_ssh_public_key(line)               ? "a public key"
                                                                           : "no key";
  bad_key("found {} where the {} ({}...) should be", found, wanted, prefix);
}

std::shared_ptr<const Recipient> read_recipient(std::string_view line) {
  if (is_ssh_public_key(line)) return parse_ssh_recipient(line);
  auto recipient = has_prefix(line, post_quantum_recipient_prefix)
                       ? parse_post_quantum_recipient(line)
                       : parse_plugin_recipient(line);
  if (recipient == nullptr) recipient = parse_x25519_recipient(line);
  if (recipient == nullptr) explain(line, "recipient", x25519_recipient_prefix);
  return recipient;
}

std::shared_ptr<const Identity> read_identity(std::string_view line) {
  for (const auto parse :
       {parse_x25519_identity, parse_post_quantum_identity, parse_plugin_identity}) {
    if (auto identity = parse(line)) return identity;
  }
  explain(line, "identity", x25519_identity_prefix);
}

// At most `room` keys, one from each line that is more than spaces and a comment. A list of SSH
// keys often has some of other types, which are passed over if `tell` can say so.
template <class Read, class Tell>
auto read_lines(std::string_view rest, size_t room, Read read, Tell tell) {
  const bool has_lines = rest.find_first_of("\r\n") != npos;
  std::vector<decltype(read(rest))> keys;
  std::vector<std::string> unsupported;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view whole_line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(whole_line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
    const std::string_view line = trimmed(whole_line.substr(0, whole_line.find('#')));
    if (line.empty()) continue;
    if (keys.size() + unsupported.size() == room)
      bad_key("there are more than {} keys", GPUCRYPT_AGE_MAX_KEYS);
    const std::string where = has_lines ? text("line {}: ", number) : "";
    try {
      keys.push_back(read(line));
    } catch (const UnsupportedKey& error) {
      unsupported.push_back(where + error.what());
    } catch (const Error& error) {
      fail(error.status(), "{}{}", where, error.what());
    }
  }
  for (const std::string& cause : unsupported) {
    if (keys.empty() || !tell(cause)) bad_key("{}", cause);
  }
  if (keys.empty()) bad_key("no key found");
  return keys;
}

size_t room_for(const KeySet& keys, std::string_view file) {
  if (file.size() > GPUCRYPT_AGE_MAX_TEXT_SIZE) {
    bad_key("a text of keys may have at most {} bytes", GPUCRYPT_AGE_MAX_TEXT_SIZE);
  }
  if (keys.entries.size() == GPUCRYPT_AGE_MAX_KEYS)
    bad_key("there are more than {} keys", GPUCRYPT_AGE_MAX_KEYS);
  return GPUCRYPT_AGE_MAX_KEYS - keys.entries.size();
}

Identities read_identities(std::string_view file, size_t room, const std::string& name) {
  const SecretBytes decoded = decode_text(file);
  const std::string_view contents = as_text(decoded);
  if (trimmed(contents).starts_with("-----BEGIN "))
    return {parse_ssh_key_file(trimmed(contents), name)};
  return read_lines(contents, room, read_identity,
                    [](const std::string& /*cause*/) { return false; });
}

// A file of identities that is itself an age file.
std::shared_ptr<const Identity> encrypted_identities(std::string_view file, size_t room,
                                                     const std::string& name) {
  const auto read_at = [copy = std::string(file)](uint64_t offset, Bytes to) {
    std::copy_n(&copy[offset], to.size(), to.begin());
  };
  std::shared_ptr<Reader> reader;
  try {
    reader = std::make_shared<Reader>(SeekableSource{file.size(), read_at});
  } catch (const Error& error) {
    bad_key("the encrypted key file is damaged: {}", error.what());
  }
  if (!needs_passphrase(reader->header())) {
    bad_key(
        "this is an encrypted key file that needs another key, not a passphrase: open it first");
  }
  const auto open = [=](const SecretBytes& passphrase) -> std::optional<Identities> {
    KeySet only_passphrase;
    only_passphrase.user.passphrase = passphrase;
    bool unlocked = false;
    try {
      reader->unlock(only_passphrase);
      unlocked = true;
      SecretBytes plain(reader->size());
      reader->read_ranges({{0, {plain.data(), plain.size()}}}, {});
      return read_identities(as_text(plain), room, name);
    } catch (const Error& error) {
      if (!unlocked && error.status() == GPUCRYPT_ERROR_KEY) return std::nullopt;
      bad_key("{}: {}", name, error.what());
    }
  };
  return std::make_shared<LockedIdentity>(LockedIdentity::Lock{name, open});
}

}  // namespace

void add_recipients(KeySet& keys, std::string_view file, const std::string& name) {
  const size_t room = room_for(keys, file);
  const auto tell = [&](const std::string& cause) {
    return keys.user.tell(text("{}: {}; passing over it", name, cause));
  };
  for (const auto& recipient : read_lines(as_text(decode_text(file)), room, read_recipient, tell)) {
    keys.entries.push_back({recipient, nullptr});
  }
}

void add_identities(KeySet& keys, std::string_view file, const std::string& name) {
  const size_t room = room_for(keys, file);
  const SecretBytes decoded = decode_text(file);
  if (file.starts_with("age-encryption.org/") ||
      trimmed(as_text(decoded)).starts_with("-----BEGIN AGE")) {
    keys.entries.push_back({nullptr, encrypted_identities(as_text(decoded), room, name)});
    return;
  }
  for (const auto& identity : read_identities(file, room, name))
    keys.entries.push_back({nullptr, identity});
}

void generate_identity(std::string_view prefix, char* text) {
  Key secret;
  fill_at_random(secret);
  to_bech32(prefix, secret, text);
  text[prefix.size() + bech32_size(secret.size())] = '\0';
}

}  // namespace gpucrypt::age
