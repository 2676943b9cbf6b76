#include "src/age/keys/post_quantum.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "src/age/format/bech32.h"
#include "src/age/keys/x25519.h"
#include "src/base/base64.h"
#include "src/base/quiet_errors.h"

namespace gpucrypt::age {
namespace {

using namespace std::string_view_literals;

constexpr const char* ml_kem = "ML-KEM-768";
constexpr size_t ml_kem_seed_size = 64;
constexpr size_t ml_kem_public_size = 1184;
constexpr size_t ml_kem_ciphertext_size = 1088;

// In each, ML-KEM's part is followed by an X25519 point.
using HybridPublicKey = std::array<uint8_t, ml_kem_public_size + sizeof(PublicKey)>;
using Encapsulation = std::array<uint8_t, ml_kem_ciphertext_size + sizeof(PublicKey)>;

Owned<EVP_PKEY_CTX> ml_kem_context() {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, ml_kem, nullptr),
                              EVP_PKEY_CTX_free);
  if (context == nullptr) {
    bad_key("post-quantum keys need the ML-KEM of OpenSSL 3.5 or later, and this is OpenSSL {}",
            OpenSSL_version(OPENSSL_VERSION_STRING));
  }
  return context;
}

// Null if OpenSSL refuses the bytes.
Owned<EVP_PKEY> import_ml_kem(int selection, const char* name, ConstBytes bytes) {
  const Owned<EVP_PKEY_CTX> context = ml_kem_context();
  OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_octet_string(name, const_cast<uint8_t*>(bytes.data()), bytes.size()),
      OSSL_PARAM_construct_end()};
  EVP_PKEY* key = nullptr;
  require(EVP_PKEY_fromdata_init(context.get()) == 1, ml_kem);
  EVP_PKEY_fromdata(context.get(), &key, selection, parameters);
  return {key, EVP_PKEY_free};
}

Owned<EVP_PKEY_CTX> context_for(EVP_PKEY* key) {
  return {EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr), EVP_PKEY_CTX_free};
}

struct WrappingKey {
  Key key;
  Nonce nonce{};
};

// The hybrid's combiner, and then HPKE's key schedule in base mode.
WrappingKey key_schedule(const Key& from_ml_kem, const Key& from_x25519, ConstBytes share,
                         ConstBytes point) {
  Key shared;
  hash_into("SHA3-256", {from_ml_kem, from_x25519, share, point, as_bytes(R"(\.//^\)")}, shared);
  // The suite is this KEM, HKDF-SHA256 and ChaCha20-Poly1305.
  const auto labeled = [](std::string_view label, std::string_view input) {
    return text("HPKE-v1HPKE{}{}{}", "\x64\x7a\x00\x01\x00\x03"sv, label, input);
  };
  const auto hashed = [&](std::string_view label, std::string_view input) {
    return std::string(as_text(hmac_sha256({}, as_bytes(labeled(label, input)))));
  };
  const std::string context =
      '\0' + hashed("psk_id_hash", "") + hashed("info_hash", "age-encryption.org/mlkem768x25519");
  const auto expand = [&](std::string_view label, char size) {
    return hkdf_sha256(as_bytes(labeled("secret", "")), shared,
                       std::string{'\0', size} + labeled(label, context));
  };
  WrappingKey result = {expand("key", sizeof(Key))};
  std::copy_n(expand("base_nonce", sizeof(Nonce)).begin(), sizeof(Nonce), result.nonce.begin());
  return result;
}

class HybridRecipient final : public Recipient {
 public:
  explicit HybridRecipient(const HybridPublicKey& key) : key_(key) {}

  WrappedKey wrap(const FileKey& file_key, const User& /*user*/) const override {
    const QuietErrors quiet;
    const auto key =
        import_ml_kem(EVP_PKEY_PUBLIC_KEY, "pub", ConstBytes(key_).first(ml_kem_public_size));
    if (key == nullptr) bad_key("the recipient {:.24}... is not an ML-KEM key", to_text());
    const auto context = context_for(key.get());
    Encapsulation sent{};
    Key from_ml_kem;
    size_t sent_size = ml_kem_ciphertext_size;
    size_t secret_size = from_ml_kem.size();
    require(context != nullptr && EVP_PKEY_encapsulate_init(context.get(), nullptr) == 1 &&
                EVP_PKEY_encapsulate(context.get(), sent.data(), &sent_size, from_ml_kem.data(),
                                     &secret_size) == 1,
            ml_kem);
    const X25519Secret ephemeral = X25519Secret::at_random();
    const ConstBytes point = ConstBytes(key_).subspan(ml_kem_public_size);
    std::ranges::copy(ephemeral.public_key(), &sent[ml_kem_ciphertext_size]);
    const WrappingKey wrapping = key_schedule(
        from_ml_kem, agree_with_recipient(ephemeral, point, *this), ephemeral.public_key(), point);
    return {{{std::string(post_quantum_type),
              {to_base64(sent, Base64::unpadded)},
              wrap_key(wrapping.key, file_key, wrapping.nonce)}},
            {std::string(post_quantum_label)}};
  }

  std::string to_text() const override {
    std::string line(post_quantum_recipient_prefix.size() + bech32_size(key_.size()), '\0');
    to_bech32(post_quantum_recipient_prefix, key_, line.data());
    return line;
  }

 private:
  HybridPublicKey key_;
};

class HybridIdentity final : public Identity {
 public:
  explicit HybridIdentity(const Key& seed) : seed_(seed) {}

  std::optional<FileKey> unwrap(const Header& header, const User& /*user*/) const override {
    const QuietErrors quiet;
    std::optional<Secrets> secrets;
    for (const Stanza& stanza : header.stanzas) {
      if (stanza.type != post_quantum_type) continue;
      const std::string sent = decoded_argument(stanza, 0, 1, sizeof(Encapsulation));
      if (!secrets) secrets = expand_seed();
      const auto context = context_for(secrets->ml_kem_key.get());
      Key from_ml_kem;
      size_t size = from_ml_kem.size();
      require(context != nullptr && EVP_PKEY_decapsulate_init(context.get(), nullptr) == 1 &&
                  EVP_PKEY_decapsulate(context.get(), from_ml_kem.data(), &size,
                                       as_bytes(sent).data(), ml_kem_ciphertext_size) == 1,
              ml_kem);
      const ConstBytes share = as_bytes(sent).subspan(ml_kem_ciphertext_size);
      const WrappingKey wrapping =
          key_schedule(from_ml_kem, agree_with_share(secrets->x25519, share), share,
                       secrets->x25519.public_key());
      if (auto file_key = unwrap_key(wrapping.key, stanza.body, wrapping.nonce)) return file_key;
    }
    return std::nullopt;
  }

  Recipients recipients(const User& /*user*/) const override {
    const QuietErrors quiet;
    const Secrets secrets = expand_seed();
    HybridPublicKey key{};
    size_t size = 0;
    require(EVP_PKEY_get_octet_string_param(secrets.ml_kem_key.get(), "pub", key.data(),
                                            ml_kem_public_size, &size) == 1,
            ml_kem);
    std::ranges::copy(secrets.x25519.public_key(), &key[ml_kem_public_size]);
    return {std::make_shared<HybridRecipient>(key)};
  }

 private:
  struct Secrets {
    Owned<EVP_PKEY> ml_kem_key;
    X25519Secret x25519;
  };

  Secrets expand_seed() const {
    Secret<std::array<uint8_t, ml_kem_seed_size + sizeof(Key)>> expanded;
    hash_into("SHAKE256", {seed_}, expanded);
    auto key =
        import_ml_kem(EVP_PKEY_KEYPAIR, "seed", ConstBytes(expanded).first(ml_kem_seed_size));
    require(key != nullptr, ml_kem);
    Key scalar;
    std::copy_n(&expanded[ml_kem_seed_size], scalar.size(), scalar.begin());
    return {std::move(key), X25519Secret(scalar)};
  }

  Key seed_;
};

}  // namespace

void require_ml_kem() {
  const QuietErrors quiet;
  ml_kem_context();
}

std::shared_ptr<const Recipient> parse_post_quantum_recipient(std::string_view line) {
  HybridPublicKey key{};
  if (!from_bech32(post_quantum_recipient_prefix, line, key)) return nullptr;
  return std::make_shared<HybridRecipient>(key);
}

std::shared_ptr<const Identity> parse_post_quantum_identity(std::string_view line) {
  Key seed;
  if (!from_bech32(post_quantum_identity_prefix, line, seed)) return nullptr;
  return std::make_shared<HybridIdentity>(seed);
}

}  // namespace gpucrypt::age
