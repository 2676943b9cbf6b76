#include "src/cli/workload/message_context.h"

#include <algorithm>
#include <array>
#include <vector>

#include "src/base/owned.h"
#include "src/cli/support/failure.h"
#include "src/cli/workload/evp_methods.h"

namespace gpucrypt::cli {
namespace {

class ApiCipher final : public MessageContext {
 public:
  explicit ApiCipher(const Workload& work) : work_(work) {}

  void begin(const uint8_t* key, const uint8_t* iv) override {
    const gpucrypt_algorithm& cipher = *work_.algorithm;
    gpucrypt_cipher* context = nullptr;
    check(gpucrypt_cipher_new(&context, cipher.name, work_.direction, key, cipher.key_size, iv,
                              cipher.iv_size, 0));
    context_.reset(context);
  }

  void update(const uint8_t* in, uint8_t* out, size_t size) override {
    size_t written = 0;
    check(gpucrypt_cipher_update(context_.get(), in, out, size, &written, nullptr));
  }

  bool finish(uint8_t* /*tag*/) override {
    context_.reset();
    return true;
  }

 private:
  Workload work_;
  Owned<gpucrypt_cipher> context_{nullptr, [](auto* each) { gpucrypt_cipher_free(each); }};
};

// The C API has no context for XTS, where each update is a whole data unit.
class ApiXts final : public MessageContext {
 public:
  explicit ApiXts(const Workload& work) : work_(work) {}

  void begin(const uint8_t* key, const uint8_t* iv) override {
    key_ = key;
    iv_.assign(iv, iv + work_.algorithm->iv_size);
  }

  void update(const uint8_t* in, uint8_t* out, size_t size) override {
    const gpucrypt_algorithm& cipher = *work_.algorithm;
    check(gpucrypt_crypt(cipher.name, work_.direction, key_, cipher.key_size, iv_.data(),
                         iv_.size(), in, out, size, nullptr));
  }

  bool finish(uint8_t* /*tag*/) override { return true; }

 private:
  Workload work_;
  const uint8_t* key_ = nullptr;
  std::vector<uint8_t> iv_;
};

class ApiAead final : public MessageContext {
 public:
  explicit ApiAead(const Workload& work) : work_(work) {}

  void begin(const uint8_t* key, const uint8_t* iv) override {
    const gpucrypt_algorithm& aead = *work_.algorithm;
    gpucrypt_aead* context = nullptr;
    check(gpucrypt_aead_new(&context, aead.name, work_.direction, key, aead.key_size, iv,
                            aead.iv_size));
    context_.reset(context);
  }

  void update(const uint8_t* in, uint8_t* out, size_t size) override {
    check(gpucrypt_aead_update(context_.get(), in, out, size, nullptr));
  }

  bool finish(uint8_t* tag) override {
    const auto status = gpucrypt_aead_final(context_.get(), tag, work_.algorithm->digest_size);
    if (status != GPUCRYPT_ERROR_AUTHENTICATION) check(status);
    return status == GPUCRYPT_OK;
  }

 private:
  Workload work_;
  Owned<gpucrypt_aead> context_{nullptr, [](auto* each) { gpucrypt_aead_free(each); }};
};

class ApiHash final : public MessageContext {
 public:
  explicit ApiHash(const Workload& work) : hash_(*work.algorithm) {}

  void begin(const uint8_t* /*key*/, const uint8_t* /*iv*/) override {
    gpucrypt_hash* context = nullptr;
    check(gpucrypt_hash_new(&context, hash_.name));
    context_.reset(context);
  }

  void update(const uint8_t* in, uint8_t* /*out*/, size_t size) override {
    check(gpucrypt_hash_update(context_.get(), in, size, nullptr));
  }

  bool finish(uint8_t* tag) override {
    check(gpucrypt_hash_final(context_.get(), tag, hash_.digest_size));
    return true;
  }

 private:
  const gpucrypt_algorithm& hash_;
  Owned<gpucrypt_hash> context_{nullptr, [](auto* each) { gpucrypt_hash_free(each); }};
};

class EvpCipher final : public MessageContext {
 public:
  EvpCipher(const Workload& work, FrontEnd front_end) : work_(work) {
    const EvpMethod method = evp_method(*work.algorithm, front_end);
    check_evp(EVP_CipherInit_ex(context_.get(), method.cipher, method.engine, nullptr, nullptr,
                                work.direction));
    if (work.algorithm->block_size > 1) check_evp(EVP_CIPHER_CTX_set_padding(context_.get(), 0));
  }

  void begin(const uint8_t* key, const uint8_t* iv) override {
    // As a real program would, set a key only when it changes.
    check_evp(
        EVP_CipherInit_ex(context_.get(), nullptr, nullptr, key == key_ ? nullptr : key, iv, -1));
    key_ = key;
  }

  void update(const uint8_t* in, uint8_t* out, size_t size) override {
    constexpr size_t largest_call = 1 << 30;  // EVP takes an int
    for (size_t at = 0; at < size; at += largest_call) {
      int written = 0;
      check_evp(EVP_CipherUpdate(context_.get(), out + at, &written, in + at,
                                 static_cast<int>(std::min(size - at, largest_call))));
    }
  }

  bool finish(uint8_t* tag) override {
    if (!work_.is_aead()) return true;
    const int tag_size = static_cast<int>(work_.algorithm->digest_size);
    std::array<uint8_t, EVP_MAX_BLOCK_LENGTH> rest{};
    int written = 0;
    if (work_.direction == GPUCRYPT_DECRYPT) {
      check_evp(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag));
      return EVP_CipherFinal_ex(context_.get(), rest.data(), &written) > 0;
    }
    check_evp(EVP_CipherFinal_ex(context_.get(), rest.data(), &written));
    check_evp(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, tag_size, tag));
    return true;
  }

 private:
  Workload work_;
  const uint8_t* key_ = nullptr;
  Owned<EVP_CIPHER_CTX> context_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
};

class EvpHash final : public MessageContext {
 public:
  EvpHash(const Workload& work, FrontEnd front_end)
      : method_(evp_method(*work.algorithm, front_end)),
        digest_size_(work.algorithm->digest_size) {}

  void begin(const uint8_t* /*key*/, const uint8_t* /*iv*/) override {
    check_evp(EVP_DigestInit_ex(context_.get(), method_.digest, method_.engine));
  }

  void update(const uint8_t* in, uint8_t* /*out*/, size_t size) override {
    check_evp(EVP_DigestUpdate(context_.get(), in, size));
  }

  bool finish(uint8_t* tag) override {
    // OpenSSL's own default length for SHAKE differs between its versions.
    check_evp((EVP_MD_get_flags(method_.digest) & EVP_MD_FLAG_XOF) != 0
                  ? EVP_DigestFinalXOF(context_.get(), tag, digest_size_)
                  : EVP_DigestFinal_ex(context_.get(), tag, nullptr));
    return true;
  }

 private:
  EvpMethod method_;
  size_t digest_size_;
  Owned<EVP_MD_CTX> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::unique_ptr<MessageContext> make_message_context(const Workload& work, FrontEnd front_end) {
  if (front_end == FrontEnd::api) {
    if (work.is_hash()) return std::make_unique<ApiHash>(work);
    if (work.is_aead()) return std::make_unique<ApiAead>(work);
    if (work.has_sectors()) return std::make_unique<ApiXts>(work);
    return std::make_unique<ApiCipher>(work);
  }
  if (!evp_offers(*work.algorithm, front_end)) {
    fail("{} is not available through this front end", work.algorithm->name);
  }
  if (work.is_hash()) return std::make_unique<EvpHash>(work, front_end);
  return std::make_unique<EvpCipher>(work, front_end);
}

}  // namespace gpucrypt::cli
