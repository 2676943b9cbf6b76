#include "src/cli/workload/sign_job.h"

#include <openssl/evp.h>

#include <algorithm>

#include "src/base/cores.h"
#include "src/base/secret.h"
#include "src/base/thread_pool.h"
#include "src/cli/support/failure.h"
#include "src/cli/workload/job.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t message_size = 32;

Owned<EVP_MD_CTX> new_message_context() { return {EVP_MD_CTX_new(), EVP_MD_CTX_free}; }

}  // namespace

SignJob::SignJob(EVP_PKEY* key, size_t count, uint64_t seed)
    : openssl_key_(key), is_rsa_(EVP_PKEY_is_a(key, "RSA") == 1), messages_(count * message_size) {
  SecretBytes file(std::max(i2d_PrivateKey(key, nullptr), 0));
  uint8_t* end = file.data();
  if (file.empty() || i2d_PrivateKey(key, &end) <= 0) fail("OpenSSL could not encode the key");
  gpucrypt_signing_key* ours = nullptr;
  check(gpucrypt_signing_key_new(&ours, file.data(), file.size(), nullptr));
  key_.reset(ours);

  fill_randomly(messages_, seed);
  const size_t size = gpucrypt_signature_size(ours);
  signatures_.resize(count * size);
  for (size_t i = 0; i < count; ++i) {
    items_.push_back(
        {ours, &messages_[i * message_size], message_size, &signatures_[i * size], size});
  }
}

void SignJob::run() {
  gpucrypt_sign_options options{};
  options.digest = is_rsa_ ? "sha256" : nullptr;
  check(gpucrypt_sign_batch(items_.data(), items_.size(), &options));
}

Owned<EVP_PKEY_CTX> SignJob::openssl_context(bool signs) const {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, openssl_key_, nullptr),
                              EVP_PKEY_CTX_free);
  if ((signs ? EVP_PKEY_sign_init : EVP_PKEY_verify_init)(context.get()) != 1 ||
      EVP_PKEY_CTX_set_signature_md(context.get(), EVP_sha256()) != 1) {
    fail("OpenSSL could not use the key");
  }
  return context;
}

void SignJob::run_by_openssl(size_t repeats) const {
  std::vector<uint8_t> signature(items_.front().signature_size);
  const auto of_digests = is_rsa_ ? openssl_context(true) : Owned<EVP_PKEY_CTX>(nullptr, nullptr);
  for (size_t i = 0; i < repeats; ++i) {
    size_t size = signature.size();
    const auto sign_message = [&] {
      const auto context = new_message_context();
      return EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, openssl_key_) == 1 &&
             EVP_DigestSign(context.get(), signature.data(), &size, messages_.data(),
                            message_size) == 1;
    };
    const auto sign_digest = [&] {
      return EVP_PKEY_sign(of_digests.get(), signature.data(), &size, messages_.data(),
                           message_size) == 1;
    };
    if (!(is_rsa_ ? sign_digest() : sign_message())) fail("OpenSSL could not sign");
  }
}

void SignJob::verify(size_t most) {
  const size_t count = std::min(most, items_.size());
  parallel_for(count, core_count(), [&](size_t turn) {
    const size_t index = turn * (items_.size() - 1) / std::max<size_t>(count - 1, 1);
    const size_t size = items_[index].signature_size;
    const uint8_t* signature = &signatures_[index * size];
    const uint8_t* message = &messages_[index * message_size];
    const auto context = new_message_context();
    const bool is_right =
        is_rsa_
            ? EVP_PKEY_verify(openssl_context(false).get(), signature, size, message,
                              message_size) == 1
            : EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, openssl_key_) == 1 &&
                  EVP_DigestVerify(context.get(), signature, size, message, message_size) == 1;
    if (!is_right) fail("WRONG RESULT: OpenSSL rejects signature {}", index);
  });
  std::fill(signatures_.begin(), signatures_.end(), 0);
}

}  // namespace gpucrypt::cli
