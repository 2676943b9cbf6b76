#include "src/age/keys/ssh_key_file.h"

#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>

#include "src/age/keys/bcrypt_pbkdf.h"
#include "src/age/keys/locked_identity.h"
#include "src/age/keys/ssh.h"
#include "src/base/quiet_errors.h"

namespace gpucrypt::age {
namespace {

using namespace std::string_view_literals;
using SharedIdentity = std::shared_ptr<const Identity>;

constexpr uint64_t most_iterations = 5'000'000;

Owned<BIO> memory_bio(std::string_view bytes) {
  Owned<BIO> bio(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_vfree);
  require(bio != nullptr, "BIO");
  return bio;
}

SecretBytes pem_contents(std::string_view file) {
  char* name = nullptr;
  char* headers = nullptr;
  uint8_t* data = nullptr;
  long size = 0;
  if (PEM_read_bio_ex(memory_bio(file).get(), &name, &headers, &data, &size, PEM_FLAG_SECURE) !=
      1) {
    bad_key("the SSH key is cut short or damaged");
  }
  SecretBytes contents(data, data + size);
  OPENSSL_secure_free(name);
  OPENSSL_secure_free(headers);
  OPENSSL_secure_clear_free(data, size);
  return contents;
}

SharedIdentity read_rsa(WireReader& reader) {
  const Number n = reader.number();
  const Number e = reader.number();
  const Number d = reader.number();
  const Number q_inverse = reader.number();
  const Number p = reader.number();
  const Number q = reader.number();
  const Owned<BN_CTX> scratch(BN_CTX_secure_new(), BN_CTX_free);
  BN_set_flags(d.get(), BN_FLG_CONSTTIME);
  const auto exponent_for = [&](const Number& prime) {
    const Number order = owned_number(BN_dup(prime.get()));
    Number exponent = owned_number(BN_secure_new());
    if (scratch == nullptr || BN_sub_word(order.get(), 1) != 1 ||
        BN_mod(exponent.get(), d.get(), order.get(), scratch.get()) != 1) {
      bad_key("the RSA key is damaged");
    }
    return exponent;
  };
  return ssh_rsa_identity(rsa_key({{"n", n.get()},
                                   {"e", e.get()},
                                   {"d", d.get()},
                                   {OSSL_PKEY_PARAM_RSA_FACTOR1, p.get()},
                                   {OSSL_PKEY_PARAM_RSA_FACTOR2, q.get()},
                                   {OSSL_PKEY_PARAM_RSA_EXPONENT1, exponent_for(p).get()},
                                   {OSSL_PKEY_PARAM_RSA_EXPONENT2, exponent_for(q).get()},
                                   {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, q_inverse.get()}}));
}

// OpenSSH's PROTOCOL.key.
class OpenSshKey {
 public:
  explicit OpenSshKey(std::string_view file) {
    const SecretBytes contents = pem_contents(file);
    WireReader reader(as_text(contents));
    constexpr std::string_view magic = "openssh-key-v1\0"sv;
    if (reader.take(magic.size()) != magic) bad_key("the SSH key is of an unknown version");
    const std::string_view cipher = reader.string();
    const std::string_view kdf = reader.string();
    WireReader kdf_options(reader.string());
    if (reader.integer() != 1) bad_key("an SSH key file must hold one key");
    public_key_ = reader.string();
    const std::string_view type = WireReader(public_key_).string();
    // For its refusal of other types. A weak RSA key may still open what it has.
    if (type != ssh_rsa_type) ssh_recipient(public_key_);
    const std::string_view secret = reader.string();
    secret_.assign(secret.begin(), secret.end());
    if (cipher == "none") return;
    choose_cipher(cipher, kdf);
    salt_ = kdf_options.string();
    rounds_ = kdf_options.integer();
    if (rounds_ == 0 || rounds_ > GPUCRYPT_AGE_MAX_BCRYPT_ROUNDS) {
      bad_key("an SSH key may have 1 to {} rounds of bcrypt, not {}",
              GPUCRYPT_AGE_MAX_BCRYPT_ROUNDS, rounds_);
    }
  }

  bool is_encrypted() const { return rounds_ != 0; }
  const std::string& public_key() const { return public_key_; }

  // Null if the key's two check numbers differ, as they do under a wrong passphrase.
  SharedIdentity open(const SecretBytes& passphrase) const {
    const QuietErrors quiet;
    const SecretBytes plain = is_encrypted() ? decrypt(passphrase) : secret_;
    WireReader reader(as_text(plain));
    if (const uint32_t check = reader.integer(); check != reader.integer()) return nullptr;
    const std::string_view type = reader.string();
    if (type == ssh_rsa_type) return read_rsa(reader);
    const std::string_view point = reader.string();
    const std::string_view seed_and_point = reader.string();
    if (wire_string(type) + wire_string(point) != public_key_ ||
        seed_and_point.size() != 2 * sizeof(Key)) {
      bad_key("the SSH key is damaged: its two halves do not belong together");
    }
    return ssh_ed25519_identity(as_bytes(seed_and_point).first(sizeof(Key)));
  }

 private:
  void choose_cipher(std::string_view cipher, std::string_view kdf) {
    for (const char* bits : {"128", "192", "256"}) {
      for (const char* mode : {"ctr", "cbc"}) {
        if (cipher == text("aes{}-{}", bits, mode)) cipher_ = text("aes-{}-{}", bits, mode);
      }
    }
    if (cipher_.empty() || kdf != "bcrypt") {
      bad_key(
          "the SSH key is encrypted with {}, which is not supported: `ssh-keygen -p` changes that",
          in_quotes(cipher_.empty() ? cipher : kdf));
    }
    if (secret_.size() % 16 != 0) bad_key("the SSH key is cut short or damaged");
  }

  SecretBytes decrypt(const SecretBytes& passphrase) const {
    const Owned<EVP_CIPHER> cipher(EVP_CIPHER_fetch(nullptr, cipher_.c_str(), nullptr),
                                   EVP_CIPHER_free);
    const Owned<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    require(cipher != nullptr && context != nullptr, "AES");
    const size_t key_size = EVP_CIPHER_get_key_length(cipher.get());
    SecretBytes key_and_iv(key_size + EVP_CIPHER_get_iv_length(cipher.get()));
    bcrypt_pbkdf(passphrase, as_bytes(salt_), rounds_, key_and_iv);
    SecretBytes plain(secret_.size());
    int size = 0;
    require(EVP_DecryptInit_ex(context.get(), cipher.get(), nullptr, key_and_iv.data(),
                               &key_and_iv[key_size]) == 1 &&
                EVP_CIPHER_CTX_set_padding(context.get(), 0) == 1 &&
                EVP_DecryptUpdate(context.get(), plain.data(), &size, secret_.data(),
                                  static_cast<int>(secret_.size())) == 1,
            "AES");
    return plain;
  }

  std::string public_key_;
  SecretBytes secret_;
  std::string cipher_;
  std::string salt_;
  unsigned rounds_ = 0;
};

template <class T>
Owned<T> parameters_of(const X509_ALGOR* algorithm, const ASN1_ITEM* item, void (*release)(T*)) {
  return {static_cast<T*>(ASN1_TYPE_unpack_sequence(item, algorithm->parameter)), release};
}

// A PKCS#8 key says how long its passphrase takes to stretch. OpenSSL itself limits scrypt.
void check_iterations(std::string_view file) {
  const Owned<X509_SIG> sealed(
      PEM_read_bio_PKCS8(memory_bio(file).get(), nullptr, nullptr, nullptr), X509_SIG_free);
  if (sealed == nullptr) return;
  const auto check = [](const ASN1_INTEGER* count) {
    uint64_t iterations = 0;
    if (ASN1_INTEGER_get_uint64(&iterations, count) != 1 || iterations > most_iterations) {
      bad_key("a PEM key's passphrase may take at most {} iterations", most_iterations);
    }
  };
  const X509_ALGOR* scheme = nullptr;
  X509_SIG_get0(sealed.get(), &scheme, nullptr);
  if (const auto older = parameters_of(scheme, ASN1_ITEM_rptr(PBEPARAM), PBEPARAM_free)) {
    check(older->iter);
  } else if (const auto newer = parameters_of(scheme, ASN1_ITEM_rptr(PBE2PARAM), PBE2PARAM_free)) {
    const auto pbkdf2 =
        parameters_of(newer->keyfunc, ASN1_ITEM_rptr(PBKDF2PARAM), PBKDF2PARAM_free);
    if (pbkdf2 != nullptr) check(pbkdf2->iter);
  }
}

// Null if OpenSSL cannot read it with this passphrase.
SharedIdentity open_pem(std::string_view file, const SecretBytes& passphrase) {
  const QuietErrors quiet;
  const auto answer = [](char* room, int size, int /*writing*/, void* context) {
    const auto& given = *static_cast<const SecretBytes*>(context);
    if (std::ssize(given) > size) return -1;
    std::ranges::copy(given, room);
    return static_cast<int>(given.size());
  };
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(memory_bio(file).get(), nullptr, answer,
                                              const_cast<SecretBytes*>(&passphrase)),
                      EVP_PKEY_free);
  if (key == nullptr) return nullptr;
  if (EVP_PKEY_is_a(key.get(), "RSA") == 1) return ssh_rsa_identity(std::move(key));
  Key seed;
  size_t size = seed.size();
  if (EVP_PKEY_is_a(key.get(), "ED25519") != 1 ||
      EVP_PKEY_get_raw_private_key(key.get(), seed.data(), &size) != 1) {
    bad_key("the PEM key's type is not supported: only Ed25519 and RSA are");
  }
  return ssh_ed25519_identity(seed);
}

std::optional<Identities> if_opened(const SharedIdentity& identity) {
  return identity != nullptr ? std::optional(Identities{identity}) : std::nullopt;
}

}  // namespace

std::shared_ptr<const Identity> parse_ssh_key_file(std::string_view file, const std::string& name) {
  const QuietErrors quiet;
  SharedIdentity identity;
  if (file.starts_with("-----BEGIN OPENSSH PRIVATE KEY-----")) {
    const auto key = std::make_shared<const OpenSshKey>(file);
    if (key->is_encrypted()) {
      LockedIdentity::Lock lock = {
          .name = name,
          .open = [key](const SecretBytes& passphrase) { return if_opened(key->open(passphrase)); },
          .may_fit =
              [key](const Header& header) { return has_stanza_for(header, key->public_key()); }};
      attempt([&] { lock.recipient = ssh_recipient(key->public_key()); });
      return std::make_shared<LockedIdentity>(std::move(lock));
    }
    identity = key->open({});
  } else if (file.find("ENCRYPTED PRIVATE KEY-----") != std::string_view::npos ||
             file.find("Proc-Type: 4,ENCRYPTED") != std::string_view::npos) {
    check_iterations(file);
    return std::make_shared<LockedIdentity>(LockedIdentity::Lock{
        .name = name,
        .open =
            [copy = SecretBytes(file.begin(), file.end())](const SecretBytes& passphrase) {
              return if_opened(open_pem(as_text(copy), passphrase));
            },
        .may_fit =
            [](const Header& header) {
              return std::ranges::any_of(
                  header.stanzas, [](const Stanza& each) { return each.type.starts_with("ssh-"); });
            }});
  } else {
    identity = open_pem(file, {});
  }
  if (identity == nullptr) bad_key("the SSH or PEM file holds no private key, or is damaged");
  return identity;
}

}  // namespace gpucrypt::age
