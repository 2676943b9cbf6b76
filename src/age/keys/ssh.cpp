#include "src/age/keys/ssh.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include <algorithm>

#include "src/age/keys/x25519.h"
#include "src/base/base64.h"
#include "src/base/quiet_errors.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view ed25519_label = "age-encryption.org/v1/ssh-ed25519";
constexpr std::string_view rsa_label = "age-encryption.org/v1/ssh-rsa";
constexpr int least_rsa_bits = 2048;

// A public key's encoding, and the tag by which a stanza names it.
struct WireKey {
  explicit WireKey(std::string_view encoded) : wire(encoded), type(WireReader(encoded).string()) {
    Key digest;
    hash_into("SHA256", {as_bytes(wire)}, digest);
    tag = to_base64(ConstBytes(digest).first(4), Base64::unpadded);
  }

  bool is_named_by(const Stanza& stanza) const {
    return stanza.type == type && !stanza.arguments.empty() && stanza.arguments[0] == tag;
  }

  std::string to_text() const { return type + ' ' + to_base64(as_bytes(wire), Base64::padded); }

  std::string wire;
  std::string type;
  std::string tag;
};

// RFC 7748's map from the Edwards curve: u = (1 + y) / (1 - y).
PublicKey to_montgomery(ConstBytes edwards) {
  PublicKey bytes{};
  std::ranges::copy(edwards, bytes.begin());
  bytes.back() &= 0x7fU;
  const Owned<BN_CTX> scratch(BN_CTX_new(), BN_CTX_free);
  BN_CTX* const c = scratch.get();
  const Number y = owned_number(BN_lebin2bn(bytes.data(), bytes.size(), nullptr));
  const Number p = owned_number(BN_new());
  const Number u = owned_number(BN_new());
  const Number t = owned_number(BN_new());
  require(c != nullptr && BN_set_bit(p.get(), 255) == 1 && BN_sub_word(p.get(), 19) == 1 &&
              BN_mod_sub(t.get(), BN_value_one(), y.get(), p.get(), c) == 1 &&
              BN_add_word(y.get(), 1) == 1,
          "arithmetic");
  // The point is on the curve if u^3 + 486662 u^2 + u is a square.
  if (BN_mod_inverse(u.get(), t.get(), p.get(), c) == nullptr ||
      BN_mod_mul(u.get(), u.get(), y.get(), p.get(), c) != 1 ||
      BN_copy(t.get(), u.get()) == nullptr || BN_add_word(t.get(), 486662) != 1 ||
      BN_mod_mul(t.get(), t.get(), u.get(), p.get(), c) != 1 || BN_add_word(t.get(), 1) != 1 ||
      BN_mod_mul(t.get(), t.get(), u.get(), p.get(), c) != 1 ||
      BN_kronecker(t.get(), p.get(), c) != 1) {
    bad_key("the ssh-ed25519 key is mistyped: it is not a usable point of its curve");
  }
  BN_bn2lebinpad(u.get(), bytes.data(), bytes.size());
  return bytes;
}

// The shared secret is tied to the SSH key by one more multiplication.
Key ed25519_wrapping_key(const WireKey& key, const Key& shared, ConstBytes share,
                         const PublicKey& point) {
  const X25519Secret tweak(hkdf_sha256({}, as_bytes(key.wire), ed25519_label));
  return wrapping_key(agree_with_share(tweak, shared), share, point, ed25519_label);
}

class Ed25519Recipient final : public Recipient {
 public:
  Ed25519Recipient(WireKey key, const PublicKey& point) : key_(std::move(key)), point_(point) {}

  WrappedKey wrap(const FileKey& file_key, const User& /*user*/) const override {
    const X25519Secret ephemeral = X25519Secret::at_random();
    const PublicKey& share = ephemeral.public_key();
    const Key key =
        ed25519_wrapping_key(key_, agree_with_recipient(ephemeral, point_, *this), share, point_);
    return {{{key_.type, {key_.tag, to_base64(share, Base64::unpadded)}, wrap_key(key, file_key)}}};
  }

  std::string to_text() const override { return key_.to_text(); }

 private:
  WireKey key_;
  PublicKey point_;
};

class Ed25519Identity final : public Identity {
 public:
  Ed25519Identity(WireKey key, const Key& scalar) : key_(std::move(key)), secret_(scalar) {}

  std::optional<FileKey> unwrap(const Header& header, const User& /*user*/) const override {
    for (const Stanza& stanza : header.stanzas) {
      if (!key_.is_named_by(stanza)) continue;
      const std::string share = decoded_argument(stanza, 1, 2, sizeof(PublicKey));
      const Key key = ed25519_wrapping_key(key_, agree_with_share(secret_, as_bytes(share)),
                                           as_bytes(share), secret_.public_key());
      if (auto file_key = unwrap_key(key, stanza.body)) return file_key;
    }
    return std::nullopt;
  }

  Recipients recipients(const User& /*user*/) const override {
    return {std::make_shared<Ed25519Recipient>(key_, secret_.public_key())};
  }

 private:
  WireKey key_;
  X25519Secret secret_;
};

// `begin` is EVP_PKEY_encrypt_init_ex() or its opposite.
Owned<EVP_PKEY_CTX> oaep_context(EVP_PKEY* key, int (*begin)(EVP_PKEY_CTX*, const OSSL_PARAM*)) {
  const auto word = [](const char* name, const char* value) {
    return OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(value), 0);
  };
  const OSSL_PARAM parameters[] = {
      word(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, OSSL_PKEY_RSA_PAD_MODE_OAEP),
      word(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, "SHA256"),
      word(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST, "SHA256"),
      OSSL_PARAM_construct_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL,
                                        const_cast<char*>(rsa_label.data()), rsa_label.size()),
      OSSL_PARAM_construct_end()};
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free);
  require(context != nullptr && begin(context.get(), parameters) == 1, "RSA");
  return context;
}

class RsaRecipient final : public Recipient {
 public:
  RsaRecipient(WireKey key, Owned<EVP_PKEY> rsa) : key_(std::move(key)), rsa_(std::move(rsa)) {}

  WrappedKey wrap(const FileKey& file_key, const User& /*user*/) const override {
    const QuietErrors quiet;
    std::vector<uint8_t> body(EVP_PKEY_get_size(rsa_.get()));
    size_t size = body.size();
    require(EVP_PKEY_encrypt(oaep_context(rsa_.get(), EVP_PKEY_encrypt_init_ex).get(), body.data(),
                             &size, file_key.data(), file_key.size()) == 1,
            "RSA");
    return {{{key_.type, {key_.tag}, std::string(as_text(body))}}};
  }

  std::string to_text() const override { return key_.to_text(); }

 private:
  WireKey key_;
  Owned<EVP_PKEY> rsa_;
};

class RsaIdentity final : public Identity {
 public:
  RsaIdentity(WireKey key, Owned<EVP_PKEY> rsa) : key_(std::move(key)), rsa_(std::move(rsa)) {}

  std::optional<FileKey> unwrap(const Header& header, const User& /*user*/) const override {
    const QuietErrors quiet;
    for (const Stanza& stanza : header.stanzas) {
      if (!key_.is_named_by(stanza) || stanza.arguments.size() != 1) continue;
      SecretBytes opened(EVP_PKEY_get_size(rsa_.get()));
      size_t size = opened.size();
      FileKey file_key;
      if (EVP_PKEY_decrypt(oaep_context(rsa_.get(), EVP_PKEY_decrypt_init_ex).get(), opened.data(),
                           &size, as_bytes(stanza.body).data(), stanza.body.size()) == 1 &&
          size == file_key.size()) {
        std::copy_n(opened.begin(), size, file_key.begin());
        return file_key;
      }
    }
    return std::nullopt;
  }

  Recipients recipients(const User& /*user*/) const override { return {ssh_recipient(key_.wire)}; }

 private:
  WireKey key_;
  Owned<EVP_PKEY> rsa_;
};

std::shared_ptr<const Recipient> rsa_recipient(WireKey key, WireReader& reader) {
  const Number e = reader.number();
  const Number n = reader.number();
  if (!reader.is_at_end() || BN_is_odd(n.get()) == 0 || BN_is_odd(e.get()) == 0 ||
      BN_is_one(e.get()) != 0 || BN_num_bits(e.get()) > 32 ||
      BN_num_bits(n.get()) > int{GPUCRYPT_AGE_MAX_RSA_BITS}) {
    bad_key("the ssh-rsa key is mistyped or damaged");
  }
  if (BN_num_bits(n.get()) < least_rsa_bits) {
    throw UnsupportedKey(text("an RSA key of {} bits is too weak: the least is {}",
                              BN_num_bits(n.get()), least_rsa_bits));
  }
  return std::make_shared<RsaRecipient>(std::move(key), rsa_key({{"n", n.get()}, {"e", e.get()}}));
}

}  // namespace

bool is_ssh_public_key(std::string_view line) {
  return line.starts_with("ssh-") || line.starts_with("ecdsa-") || line.starts_with("sk-");
}

std::shared_ptr<const Recipient> parse_ssh_recipient(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " \t");
  const auto wire = words.size() < 2 ? std::nullopt : from_base64(words[1], Base64::padded);
  if (!wire || WireReader(*wire).string() != words[0]) {
    bad_key("the SSH key is mistyped: it should be a type, a space, and Base64 on one line");
  }
  return ssh_recipient(*wire);
}

std::shared_ptr<const Recipient> ssh_recipient(std::string_view wire) {
  const QuietErrors quiet;
  WireReader reader(wire);
  const std::string_view type = reader.string();
  if (type == ssh_rsa_type) return rsa_recipient(WireKey(wire), reader);
  if (type != ssh_ed25519_type) {
    throw UnsupportedKey(text(
        "the SSH key type {} is not supported: only ssh-ed25519 and ssh-rsa are", in_quotes(type)));
  }
  const ConstBytes point = as_bytes(reader.string());
  if (point.size() != sizeof(PublicKey) || !reader.is_at_end())
    bad_key("the ssh-ed25519 key is of the wrong size");
  return std::make_shared<Ed25519Recipient>(WireKey(wire), to_montgomery(point));
}

bool has_stanza_for(const Header& header, std::string_view wire) {
  const WireKey key(wire);
  return std::ranges::any_of(header.stanzas,
                             [&](const Stanza& each) { return key.is_named_by(each); });
}

std::shared_ptr<const Identity> ssh_ed25519_identity(ConstBytes seed) {
  const QuietErrors quiet;
  const Owned<EVP_PKEY> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()),
      EVP_PKEY_free);
  PublicKey point{};
  size_t size = point.size();
  require(key != nullptr && EVP_PKEY_get_raw_public_key(key.get(), point.data(), &size) == 1,
          "Ed25519");
  Secret<std::array<uint8_t, 64>> expanded;
  hash_into("SHA512", {seed}, expanded);
  Key scalar;
  std::copy_n(expanded.begin(), scalar.size(), scalar.begin());
  return std::make_shared<Ed25519Identity>(
      WireKey(wire_string(ssh_ed25519_type) + wire_string(as_text(point))), scalar);
}

std::shared_ptr<const Identity> ssh_rsa_identity(Owned<EVP_PKEY> key) {
  const QuietErrors quiet;
  if (EVP_PKEY_get_bits(key.get()) > int{GPUCRYPT_AGE_MAX_RSA_BITS}) {
    bad_key("an RSA key may have at most {} bits", GPUCRYPT_AGE_MAX_RSA_BITS);
  }
  std::string wire = wire_string(ssh_rsa_type);
  for (const char* name : {"e", "n"}) {
    BIGNUM* number = nullptr;
    EVP_PKEY_get_bn_param(key.get(), name, &number);
    wire += wire_number(owned_number(number).get());
  }
  return std::make_shared<RsaIdentity>(WireKey(wire), std::move(key));
}

Owned<EVP_PKEY> rsa_key(const std::vector<std::pair<const char*, const BIGNUM*>>& numbers) {
  const QuietErrors quiet;
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  for (const auto& [name, number] : numbers) {
    require(builder != nullptr && OSSL_PARAM_BLD_push_BN(builder.get(), name, number) == 1, "RSA");
  }
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr),
                                    EVP_PKEY_CTX_free);
  require(parameters != nullptr && context != nullptr && EVP_PKEY_fromdata_init(context.get()) == 1,
          "RSA");
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) != 1)
    bad_key("the RSA key is damaged");
  return {key, EVP_PKEY_free};
}

}  // namespace gpucrypt::age
