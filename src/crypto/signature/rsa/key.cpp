#include "src/crypto/signature/rsa/key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include "src/base/fork_guard.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/openssl_scope.h"
#include "src/crypto/signature/rsa/padding.h"

namespace gpucrypt::rsa {
namespace {

const SignatureAlgorithm& algorithm_of(const Numbers& numbers) {
  if (numbers.modulus == nullptr || numbers.private_exponent == nullptr) {
    fail(GPUCRYPT_ERROR_KEY, "the key is a public one, and signing needs the private key");
  }
  const auto* sized = find_signature_algorithm(text("rsa-{}", BN_num_bits(numbers.modulus.get())));
  return sized != nullptr ? *sized : *find_signature_algorithm("rsa-other");
}

// OpenSSL lets an RSA-PSS key sign nothing that is already padded.
Owned<EVP_PKEY> as_plain_key(EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA") == 1) {
    check_openssl(EVP_PKEY_up_ref(key));
    return {key, EVP_PKEY_free};
  }
  OSSL_PARAM* exported = nullptr;
  check_openssl(EVP_PKEY_todata(key, OSSL_KEYMGMT_SELECT_KEYPAIR, &exported));
  const Owned<OSSL_PARAM> params(exported, [](OSSL_PARAM* all) {
    for (OSSL_PARAM* each = all; each->key != nullptr; ++each) wipe(each->data, each->data_size);
    OSSL_PARAM_free(all);
  });
  return key_from_params(private_library(), params.get());
}

Owned<EVP_PKEY_CTX> context_for(const Owned<EVP_PKEY>& key) {
  return {EVP_PKEY_CTX_new_from_pkey(private_library(), key.get(), nullptr), EVP_PKEY_CTX_free};
}

Number number_from(const uint8_t* bytes, size_t size) {
  Number number(BN_bin2bn(bytes, static_cast<int>(size), nullptr), BN_clear_free);
  if (number == nullptr) throw std::bad_alloc();
  return number;
}

}  // namespace

Key::Key(EVP_PKEY* key, Numbers numbers)
    : SigningKey(algorithm_of(numbers), EVP_PKEY_get_size(key)),
      numbers_(std::move(numbers)),
      kernels_(numbers_.kernels()),
      pss_limits_(limits_of(key)),
      plain_key_(as_plain_key(key)) {}

std::optional<Key::PssLimits> Key::limits_of(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA-PSS") != 1) return std::nullopt;
  const QuietErrors quiet;
  PssLimits limits;
  if (EVP_PKEY_get_int_param(key, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &limits.least_salt) != 1) {
    return limits;
  }
  // A key with limits leaves out a hash that is RFC 8017's default.
  const auto hash_in = [&](const char* parameter) {
    char name[64] = "SHA1";
    EVP_PKEY_get_utf8_string_param(key, parameter, name, sizeof name, nullptr);
    Owned<EVP_MD> hash(EVP_MD_fetch(private_library(), name, nullptr), EVP_MD_free);
    check_openssl(hash != nullptr ? 1 : 0);
    return hash;
  };
  limits.hash = hash_in(OSSL_PKEY_PARAM_RSA_DIGEST);
  limits.mask_hash = hash_in(OSSL_PKEY_PARAM_RSA_MGF1_DIGEST);
  return limits;
}

void Key::check_limits(const SignOptions& options, size_t salt_size) const {
  if (!pss_limits_) return;
  if (!options.pss) fail(GPUCRYPT_ERROR_KEY, "an RSA-PSS key signs only with PSS");
  const EVP_MD* hash = pss_limits_->hash.get();
  if (hash == nullptr || options.digest == nullptr) return;
  if (EVP_MD_get_type(options.digest) != EVP_MD_get_type(hash) ||
      salt_size < static_cast<size_t>(pss_limits_->least_salt)) {
    fail(GPUCRYPT_ERROR_KEY, "the key signs only with {} and a salt of at least {} bytes",
         EVP_MD_get0_name(hash), pss_limits_->least_salt);
  }
}

EncodedMessage Key::encode(std::span<const uint8_t> message, const SignOptions& options) const {
  if (!options.context.empty()) fail(GPUCRYPT_ERROR_ARGUMENT, "RSA takes no context string");
  const size_t salt_size = options.salt_size.value_or(message.size());
  check_limits(options, salt_size);
  EncodedMessage encoded{SecretBytes(signature_size()), {}};
  if (!options.pss) {
    pad_pkcs1(options.digest, message, encoded.input);
    return encoded;
  }
  if (options.deterministic && salt_size != 0) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "PSS is deterministic only with a salt of 0 bytes");
  }
  if (salt_size > signature_size()) {
    fail(GPUCRYPT_ERROR_LENGTH, "a salt of {} bytes does not fit the key", salt_size);
  }
  std::vector<uint8_t> salt(salt_size);
  if (salt_size != 0) check_openssl(RAND_bytes_ex(private_library(), salt.data(), salt_size, 0));
  const bool names_mask = pss_limits_ && pss_limits_->mask_hash != nullptr;
  pad_pss(options.digest, names_mask ? pss_limits_->mask_hash.get() : options.digest, message, salt,
          BN_num_bits(numbers_.modulus.get()), encoded.input);
  return encoded;
}

void Key::sign_on_cpu(const SignRequest& request) const {
  const OpenSslScope scope;
  const QuietErrors quiet;
  const auto context = context_for(plain_key_);
  size_t size = signature_size();
  check_openssl(EVP_PKEY_sign_init(context.get()));
  check_openssl(EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING));
  check_openssl(EVP_PKEY_sign(context.get(), request.signature, &size, request.input.data(),
                              request.input.size()));
}

const kernels::rsa::KeyRecord& Key::record(unsigned radix_bits) const {
  const std::lock_guard lock(lock_);
  if (const auto found = records_.find(radix_bits); found != records_.end()) return found->second;
  Secret<kernels::rsa::KeyRecord> fresh;
  numbers_.fill(fresh, radix_bits);
  return records_[radix_bits] = fresh;
}

bool Key::verifies(std::span<const uint8_t> input, const uint8_t* signature) const {
  const Owned<BN_CTX> scratch(BN_CTX_new_ex(private_library()), BN_CTX_free);
  const Number& modulus = numbers_.modulus;
  const Number& exponent = numbers_.public_exponent;
  const Number opened(BN_new(), BN_clear_free);
  if (!scratch || !opened) throw std::bad_alloc();
  if (const std::lock_guard lock(lock_); montgomery_ == nullptr) {
    Owned<BN_MONT_CTX> fresh(BN_MONT_CTX_new(), BN_MONT_CTX_free);
    check_openssl(fresh ? BN_MONT_CTX_set(fresh.get(), modulus.get(), scratch.get()) : 0);
    montgomery_ = std::move(fresh);
  }
  const Number candidate = number_from(signature, signature_size());
  check_openssl(BN_mod_exp_mont(opened.get(), candidate.get(), exponent.get(), modulus.get(),
                                scratch.get(), montgomery_.get()));
  return BN_cmp(candidate.get(), modulus.get()) < 0 &&
         BN_cmp(opened.get(), number_from(input.data(), input.size()).get()) == 0;
}

bool Key::explains_failure(std::span<const uint8_t> input) const {
  if (BN_cmp(number_from(input.data(), input.size()).get(), numbers_.modulus.get()) >= 0) {
    return true;
  }
  const ForkGuard guard;
  const QuietErrors quiet;
  if (!is_unsound_) is_unsound_ = EVP_PKEY_pairwise_check(context_for(plain_key_).get()) != 1;
  return is_unsound_;
}

}  // namespace gpucrypt::rsa
