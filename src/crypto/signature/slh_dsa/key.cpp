#include "src/crypto/signature/slh_dsa/key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/crypto/signature/slh_dsa/encoding.h"
#include "src/crypto/signature/slh_dsa/on_cpu.h"
#include "src/crypto/signature/slh_dsa/work.h"

namespace gpucrypt::slh_dsa {
namespace {

// The names are spelled out because a build for OpenSSL 3.0 also runs on releases with SLH-DSA.
void sign_with_openssl(EVP_PKEY* key, const SignRequest& request, size_t size) {
  int is_encoded_there = 0;
  int deterministic = 1;
  const OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_int("message-encoding", &is_encoded_there),
      request.randomness.empty()
          ? OSSL_PARAM_construct_int("deterministic", &deterministic)
          : OSSL_PARAM_construct_octet_string("test-entropy",
                                              const_cast<uint8_t*>(request.randomness.data()),
                                              request.randomness.size()),
      OSSL_PARAM_construct_end()};
  const QuietErrors quiet;
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (context == nullptr ||
      EVP_DigestSignInit_ex(context.get(), nullptr, nullptr, private_library(), nullptr, key,
                            parameters) != 1 ||
      EVP_DigestSign(context.get(), request.signature, &size, request.input.data(),
                     request.input.size()) != 1) {
    fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL failed to sign with {}", request.key->algorithm().name);
  }
}

class Key final : public SigningKey {
 public:
  // `openssl` is the same key, or null.
  Key(const SignatureAlgorithm& algorithm, std::span<const uint8_t> bytes, EVP_PKEY* openssl)
      : SigningKey(algorithm, parameters_of(algorithm).signature_size()),
        parameters_(parameters_of(algorithm)),
        private_(parameters_, bytes),
        openssl_(openssl != nullptr && EVP_PKEY_up_ref(openssl) == 1 ? openssl : nullptr,
                 EVP_PKEY_free) {
    if (bytes.size() != 4 * parameters_.node_size()) {
      fail(GPUCRYPT_ERROR_KEY, "a private key of {} has {} bytes, not {}", algorithm.name,
           4 * parameters_.node_size(), bytes.size());
    }
  }

  EncodedMessage encode(std::span<const uint8_t> message,
                        const SignOptions& options) const override {
    return slh_dsa::encode(message, options, parameters_.node_size());
  }

  void sign_on_cpu(const SignRequest& request) const override {
    Job job = job_for(request);
    // The second pass hashes the message once more than OpenSSL does.
    const bool keeps_up = keeps_up_with_openssl(parameters_) && request.input.size() < long_message;
    if (keeps_up || openssl_ == nullptr) return run_on_cpu(job, 1);
    sign_with_openssl(openssl_.get(), request, signature_size());
  }

  double speedup_on_threads(unsigned threads) const override {
    return speedup_on_cpu(parameters_, threads);
  }

  void sign_on_threads(const SignRequest& request, unsigned threads) const override {
    if (threads <= 1) return sign_on_cpu(request);
    Job job = job_for(request);
    run_on_cpu(job, threads);
  }

  std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest> requests,
                                            Checker /*checker*/) const override {
    std::vector<Job> jobs;
    jobs.reserve(requests.size());
    for (const SignRequest& request : requests) jobs.push_back(job_for(request));
    return slh_dsa::make_work(parameters_, std::move(jobs));
  }

 private:
  static Job job_for(const SignRequest& request) {
    const auto& key = static_cast<const Key&>(*request.key);
    return {key.parameters_, key.private_, request.input, request.randomness, request.signature};
  }

  const Parameters& parameters_;
  PrivateKey private_;
  Owned<EVP_PKEY> openssl_;
};

}  // namespace

std::shared_ptr<const SigningKey> make_key(const SignatureAlgorithm& algorithm,
                                           std::span<const uint8_t> bytes) {
  return std::make_shared<Key>(algorithm, bytes, nullptr);
}

std::shared_ptr<const SigningKey> make_key(const SignatureAlgorithm& algorithm, EVP_PKEY* key) {
  Secret<std::array<uint8_t, 4 * max_node_size>> bytes;
  size_t size = 0;
  const QuietErrors quiet;
  if (EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_PRIV_KEY, bytes.data(), bytes.size(),
                                      &size) != 1) {
    fail(GPUCRYPT_ERROR_KEY, "this is a public key, and signing needs the private one");
  }
  return std::make_shared<Key>(algorithm, std::span(bytes.data(), size), key);
}

size_t node_size(const SignatureAlgorithm& algorithm) {
  return parameters_of(algorithm).node_size();
}

}  // namespace gpucrypt::slh_dsa
