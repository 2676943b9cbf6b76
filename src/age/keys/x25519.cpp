#include "src/age/keys/x25519.h"

#include "src/age/format/bech32.h"
#include "src/base/base64.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view x25519_label = "age-encryption.org/v1/X25519";

class X25519Recipient final : public Recipient {
 public:
  explicit X25519Recipient(const PublicKey& point) : point_(point) {}

  WrappedKey wrap(const FileKey& file_key, const User& /*user*/) const override {
    const X25519Secret ephemeral = X25519Secret::at_random();
    const PublicKey& share = ephemeral.public_key();
    const Key key =
        wrapping_key(agree_with_recipient(ephemeral, point_, *this), share, point_, x25519_label);
    return {{{std::string(x25519_type),
              {to_base64(share, Base64::unpadded)},
              wrap_key(key, file_key)}}};
  }

  std::string to_text() const override {
    std::string line(x25519_recipient_prefix.size() + bech32_size(point_.size()), '\0');
    to_bech32(x25519_recipient_prefix, point_, line.data());
    return line;
  }

 private:
  PublicKey point_;
};

class X25519Identity final : public Identity {
 public:
  explicit X25519Identity(const Key& secret) : secret_(secret) {}

  std::optional<FileKey> unwrap(const Header& header, const User& /*user*/) const override {
    for (const Stanza& stanza : header.stanzas) {
      if (stanza.type != x25519_type) continue;
      const std::string share = decoded_argument(stanza, 0, 1, sizeof(PublicKey));
      const Key key = wrapping_key(agree_with_share(secret_, as_bytes(share)), as_bytes(share),
                                   secret_.public_key(), x25519_label);
      if (auto file_key = unwrap_key(key, stanza.body)) return file_key;
    }
    return std::nullopt;
  }

  Recipients recipients(const User& /*user*/) const override {
    return {std::make_shared<X25519Recipient>(secret_.public_key())};
  }

 private:
  X25519Secret secret_;
};

}  // namespace

std::shared_ptr<const Recipient> parse_x25519_recipient(std::string_view line) {
  PublicKey point{};
  if (!from_bech32(x25519_recipient_prefix, line, point)) return nullptr;
  return std::make_shared<X25519Recipient>(point);
}

std::shared_ptr<const Identity> parse_x25519_identity(std::string_view line) {
  Key secret;
  if (!from_bech32(x25519_identity_prefix, line, secret)) return nullptr;
  return std::make_shared<X25519Identity>(secret);
}

Key agree_with_recipient(const X25519Secret& ephemeral, ConstBytes point,
                         const Recipient& recipient) {
  const std::optional<Key> shared = ephemeral.agree(point);
  if (!shared) {
    bad_key("the recipient {:.80} is a point of low order, which would hide nothing",
            recipient.to_text());
  }
  return *shared;
}

Key agree_with_share(const X25519Secret& secret, ConstBytes share) {
  const std::optional<Key> shared = secret.agree(share);
  if (!shared)
    fail(GPUCRYPT_ERROR_FORMAT, "the age header is malformed: an X25519 share is of low order");
  return *shared;
}

Key wrapping_key(const Key& shared, ConstBytes share, const PublicKey& recipient,
                 std::string_view label) {
  return hkdf_sha256(shared, as_bytes(text("{}{}", as_text(share), as_text(recipient))), label);
}

}  // namespace gpucrypt::age
