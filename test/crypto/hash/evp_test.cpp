// Digests through the provider and the engine.
#include <openssl/core_names.h>
#include <openssl/provider.h>

#include <set>

#include "test/crypto/hash/reference.h"

namespace gpucrypt::test {
namespace {

class Digest {
 public:
  Digest(FrontEnd front_end, const std::string& hash)
      : front_end_(front_end),
        method_(digest_of(front_end, hash)),
        shake_size_(is_shake(hash) ? digest_size(hash) : 0) {
    restart();
  }
  Digest(const Digest& other)
      : front_end_(other.front_end_), method_(other.method_), shake_size_(other.shake_size_) {
    *this = other;
  }
  ~Digest() { EVP_MD_CTX_free(context_); }

  Digest& operator=(const Digest& other) {
    if (this == &other) return *this;
    EXPECT_EQ(EVP_MD_CTX_copy_ex(context_, other.context_), 1) << openssl_errors();
    return *this;
  }

  EVP_MD_CTX* get() const { return context_; }

  void restart() {
    EXPECT_EQ(EVP_DigestInit_ex(context_, method_, engine_of(front_end_)), 1) << openssl_errors();
  }

  void update(const uint8_t* in, size_t size) {
    EXPECT_EQ(EVP_DigestUpdate(context_, in, size), 1) << openssl_errors();
  }

  Data finish() {
    if (shake_size_ != 0) {
      Data digest(shake_size_);
      EXPECT_EQ(EVP_DigestFinalXOF(context_, digest.data(), digest.size()), 1) << openssl_errors();
      return digest;
    }
    Data digest(EVP_MAX_MD_SIZE);
    unsigned size = 0;
    EXPECT_EQ(EVP_DigestFinal_ex(context_, digest.data(), &size), 1) << openssl_errors();
    digest.resize(size);
    return digest;
  }

 private:
  FrontEnd front_end_;
  const EVP_MD* method_;
  size_t shake_size_;
  EVP_MD_CTX* context_ = EVP_MD_CTX_new();
};

std::set<std::string> names_of(const EVP_MD* method) {
  std::set<std::string> names;
  EVP_MD_names_do_all(
      method,
      [](const char* name, void* all) { static_cast<std::set<std::string>*>(all)->insert(name); },
      &names);
  return names;
}

class Evp : public EachHash {
 protected:
  const Data message = random.bytes(is_tree ? 600 * kib + 7 : 9001);
  const Data expected = expected_digest(hash, message);
};
FOR_EACH_HASH(Evp);

TEST_P(Evp, AnySplitOnAnyRoute) {
  for (const FrontEnd front_end : our_front_ends()) {
    Digest digest(front_end, hash);
    for (const std::string route : {"gpu", "auto", "cpu"}) {
      const With settings({{"ROUTE", route}});
      const Tally tally;
      digest.restart();
      EXPECT_TRUE(same(digest.finish(), expected_digest(hash, {})));
      digest.restart();
      size_t done = 0;
      for (const size_t piece : random.pieces(message.size())) {
        digest.update(message.data() + done, piece);
        done += piece;
      }
      EXPECT_TRUE(same(digest.finish(), expected)) << name_of(front_end) << " " << route;
      if (route == "auto" && is_tree) continue;
      EXPECT_EQ(route == "gpu" ? tally.gpu_bytes() : tally.cpu_bytes(), message.size());
    }
  }
}

TEST_P(Evp, CopyOutlivesItsOriginal) {
  for (const FrontEnd front_end : our_front_ends()) {
    for (const char* route : {"gpu", "cpu"}) {
      const With settings({{"ROUTE", route}});
      Digest copy(front_end, hash);
      for (const size_t first : {size_t{0}, size_t{17}, message.size() - 100}) {
        copy.restart();
        copy.update(message.data(), 5);
        {
          Digest original(front_end, hash);
          original.update(message.data(), first);
          copy = original;
          EXPECT_TRUE(same(original.finish(), expected_digest(hash, part(message, 0, first))));
        }
        copy.update(message.data() + first, message.size() - first);
        EXPECT_TRUE(same(Digest(copy).finish(), expected)) << name_of(front_end) << route << first;
      }
    }
  }
}

TEST_P(Evp, TakesGpuPointersInAnyUpdate) {
  const Placed on_gpu(GPUCRYPT_GPU, message, 3);
  for (const FrontEnd front_end : our_front_ends()) {
    for (const char* route : {"gpu", "auto", "cpu"}) {
      const With settings({{"ROUTE", route}, {"GPU_POINTERS", "1"}});
      Digest digest(front_end, hash);
      digest.update(on_gpu.data(), 1);
      digest.update(message.data() + 1, 70);
      digest.update(on_gpu.data() + 71, message.size() - 71);
      EXPECT_TRUE(same(digest.finish(), expected)) << name_of(front_end) << " " << route;
    }
  }
}

TEST_P(Evp, HasOpensslsNamesAndConstants) {
  const EVP_MD* ours = digest_of(FrontEnd::provider, hash);
  ASSERT_NE(ours, nullptr);
  EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_MD_get0_provider(ours)), "gpucrypt");
  if (is_tree) return;
  const EVP_MD* theirs = digest_of(FrontEnd::openssl, hash);
  EXPECT_EQ(names_of(ours), names_of(theirs));
  EXPECT_EQ(EVP_MD_get_flags(ours), EVP_MD_get_flags(theirs));
  EXPECT_EQ(EVP_MD_get_size(ours), EVP_MD_get_size(theirs));
  EXPECT_EQ(EVP_MD_get_block_size(theirs),
            static_cast<int>(gpucrypt_algorithm_named(name)->block_size));
}

TEST_P(Evp, GivesOpensslsLengthUnlessAsked) {
  if (is_tree) GTEST_SKIP() << "OpenSSL lacks the hash";
  const auto through = [&](FrontEnd front_end) {
    const Digest digest(front_end, hash);
    Data out(EVP_MAX_MD_SIZE);
    unsigned length = 0;
    const int result = EVP_DigestFinal_ex(digest.get(), out.data(), &length);
    openssl_errors();
    return result == 1 ? std::pair(length, out) : std::pair(0U, Data());
  };
  const auto theirs = through(FrontEnd::openssl);
  for (const FrontEnd front_end : our_front_ends()) {
    // An engine's digest must have a length.
    if (front_end == FrontEnd::engine && theirs.first == 0) continue;
    EXPECT_EQ(through(front_end), theirs) << name_of(front_end);
  }
}

TEST_P(Evp, ServesHmac) {
  if (is_shake(hash)) GTEST_SKIP() << "SHAKE has no HMAC";
  const Data key = random.bytes(33);
  const Data text = part(message, 0, 3000);
  Data mac(size);
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_new();
  OSSL_PROVIDER_add_builtin(library, "gpucrypt", OSSL_provider_init);
  OSSL_PROVIDER* providers[] = {OSSL_PROVIDER_load(library, "gpucrypt"),
                                OSSL_PROVIDER_load(library, "default")};
  EVP_set_default_properties(library, "?provider=gpucrypt");
  const Tally tally;
  EXPECT_NE(EVP_Q_mac(library, "HMAC", nullptr, name, nullptr, key.data(), key.size(), text.data(),
                      text.size(), mac.data(), size, nullptr),
            nullptr)
      << openssl_errors();
  EXPECT_TRUE(same(mac, expected_hmac(hash, key, text)));
  EXPECT_GT(tally.gpu_bytes(), text.size());
  for (OSSL_PROVIDER* provider : providers) OSSL_PROVIDER_unload(provider);
  OSSL_LIB_CTX_free(library);
}

TEST(Evp, Blake3ExtendsItsOutputForOneMessage) {
  const Data message = Random("extend").bytes(2000);
  for (const FrontEnd front_end : our_front_ends()) {
    Digest digest(front_end, "blake3");
    digest.update(message.data(), message.size());
    Data out(301);
    ASSERT_EQ(EVP_DigestFinalXOF(digest.get(), out.data(), out.size()), 1) << openssl_errors();
    EXPECT_TRUE(same(out, expected_digest("blake3", message, out.size())));
    digest.restart();
    EXPECT_TRUE(same(digest.finish(), expected_digest("blake3", {})));
  }
}

TEST(Evp, Sha1TakesTheMasterSecretOfSsl3) {
  Data secret = Random("master").bytes(48);
  const auto through = [&](FrontEnd front_end) {
    Digest digest(front_end, "sha1");
    digest.update(secret.data(), 10);
    const OSSL_PARAM params[] = {
        OSSL_PARAM_construct_octet_string(OSSL_DIGEST_PARAM_SSL3_MS, secret.data(), secret.size()),
        OSSL_PARAM_END};
    EXPECT_EQ(front_end == FrontEnd::engine
                  ? EVP_MD_CTX_ctrl(digest.get(), EVP_CTRL_SSL3_MASTER_SECRET, 48, secret.data())
                  : EVP_MD_CTX_set_params(digest.get(), params),
              1);
    return digest.finish();
  };
  for (const char* route : {"gpu", "auto"}) {
    const With settings({{"ROUTE", route}});
    for (const FrontEnd front_end : our_front_ends())
      EXPECT_TRUE(same(through(front_end), through(FrontEnd::openssl))) << route;
  }
}

TEST(Evp, MissingDeviceUnderRouteGpuIsAnErrorWithItsCause) {
  const With settings({{"DEVICE", "none"}});
  for (const FrontEnd front_end : our_front_ends()) {
    for (const char* hash : {"sha256", "blake3"}) {
      const Digest digest(front_end, hash);
      Data out(EVP_MAX_MD_SIZE);
      EXPECT_EQ(EVP_DigestFinal_ex(digest.get(), out.data(), nullptr), 0);
      EXPECT_NE(openssl_errors().find("DEVICE is none"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace gpucrypt::test
