// A program's library context in which gpucrypt is preferred to the default provider.
#include <openssl/core_names.h>
#include <openssl/rand.h>

#include <set>

#include "test/openssl/library.h"
#include "test/openssl/parameters.h"

namespace gpucrypt::test {
namespace {

TEST(PreferredProvider, HasEveryEntryPointOfTheDefaultProvider) {
  // Without these two, EVP exports a key object's bytes and calls the usual init.
  const std::set<int> key_object_inits = {19, 20};
  const Library alone(false);
  const Library preferred(true);
  for (const int operation : {OSSL_OP_CIPHER, OSSL_OP_DIGEST}) {
    const auto ours = preferred.entry_points(operation);
    size_t compared = 0;
    for (const auto& [names, ids] : alone.entry_points(operation)) {
      if (!ours.contains(names)) continue;
      ++compared;
      for (const int id : ids) {
        EXPECT_TRUE(ours.at(names).contains(id) ||
                    (operation == OSSL_OP_CIPHER && key_object_inits.contains(id)))
            << names << " lacks entry point " << id;
      }
    }
    EXPECT_GE(compared, 9U);
  }
}

TEST(PreferredProvider, KeyObjectsStartOurCiphersAndOpenSsls) {
#if OPENSSL_VERSION_PREREQ(3, 5)
  const Library alone(false);
  const Library preferred(true);
  for (const auto& [name, type, is_ours] : {std::tuple{"AES-256-CTR", "AES", true},
                                            {"AES-256-GCM", "AES", true},
                                            {"AES-128-XTS", "GENERIC-SECRET", true},
                                            {"ChaCha20-Poly1305", "GENERIC-SECRET", true},
                                            {"AES-256-CFB8", "AES", false},
                                            {"AES-256-OCB", "AES", false},
                                            {"AES-256-CCM", "GENERIC-SECRET", false}}) {
    const auto encrypted = [name = name, type = type](const Library& library) {
      Random random(name);
      Data key = random.bytes(32);
      const CipherHandle context = library.start(name);
      const Data iv = random.bytes(EVP_CIPHER_CTX_get_iv_length(context.get()));
      EVP_SKEY* object = EVP_SKEY_import_raw_key(library.get(), type, key.data(), 32, nullptr);
      EXPECT_NE(object, nullptr);
      EXPECT_EQ(
          EVP_CipherInit_SKEY(context.get(), nullptr, object, iv.data(), iv.size(), 1, nullptr), 1)
          << name << ": " << openssl_errors();
      EVP_SKEY_free(object);
      return update(context, random.bytes(96));
    };
    const Tally tally;
    EXPECT_TRUE(same(encrypted(preferred), encrypted(alone))) << name;
    EXPECT_EQ(tally.gpu_bytes(), is_ours ? 96U : 0U) << name;
  }
#else
  GTEST_SKIP() << "key objects need OpenSSL 3.5";
#endif
}

// TEST-RAND gives the bytes that it was told to.
class ChosenGenerator : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const OSSL_PARAM params[] = {
        OSSL_PARAM_octet_string(OSSL_RAND_PARAM_TEST_ENTROPY, noise.data(), noise.size()),
        OSSL_PARAM_END};
    for (const Library* library : {&alone, &preferred}) {
      for (const auto generator_of : {RAND_get0_public, RAND_get0_private})
        ASSERT_EQ(EVP_RAND_CTX_set_params(generator_of(library->get()), params), 1);
    }
  }

  CipherHandle keyed_gcm(const Library& library) const {
    CipherHandle context = library.start("AES-256-GCM");
    EXPECT_EQ(EVP_EncryptInit_ex2(context.get(), nullptr, noise.data(), nullptr, nullptr), 1);
    return context;
  }

  const With settings{{"ROUTE", GetParam()}};
  Data noise = Random("noise").bytes(200);
  const Library alone{false, "TEST-RAND"};
  const Library preferred{true, "TEST-RAND"};
};

TEST_P(ChosenGenerator, MakesAMissingIv) {
  const auto sealed = [&](const Library& library) {
    const CipherHandle context = keyed_gcm(library);
    const Data ciphertext = update(context, noise);
    return std::pair(
        ciphertext,
        report_on(EVP_CIPHER_CTX_gettable_params(context.get()), [&](OSSL_PARAM* params) {
          return EVP_CIPHER_CTX_get_params(context.get(), params);
        }));
  };
  const Tally tally;
  EXPECT_EQ(sealed(preferred), sealed(alone));
  EXPECT_EQ(GetParam()[0] == 'g' ? tally.gpu_bytes() : tally.cpu_bytes(), noise.size());
}

TEST_P(ChosenGenerator, MakesAnIvThatIsAskedForFirst) {
  const auto sealed = [&](const Library& library) {
    const CipherHandle context = keyed_gcm(library);
    Data iv(12);
    const int result = EVP_CIPHER_CTX_get_original_iv(context.get(), iv.data(), iv.size());
    return std::tuple(result, iv, update(context, noise));
  };
  EXPECT_EQ(sealed(preferred), sealed(alone));
}

TEST_P(ChosenGenerator, MakesWhatFollowsTheFixedPartOfAnIv) {
  const auto sealed = [&](const Library& library) {
    const CipherHandle context = keyed_gcm(library);
    Data iv(12, 5);
    EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_SET_IV_FIXED, 4, iv.data()), 1);
    EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_IV_GEN, 12, iv.data()), 1);
    unsigned generated = 0;
    OSSL_PARAM params[] = {OSSL_PARAM_uint("iv-generated", &generated), OSSL_PARAM_END};
    EXPECT_EQ(EVP_CIPHER_CTX_get_params(context.get(), params), 1);
    return std::tuple(iv, generated, update(context, noise));
  };
  EXPECT_EQ(sealed(preferred), sealed(alone));
}

TEST_P(ChosenGenerator, MakesDesKeys) {
  const auto key_from = [](const Library& library) {
    Data key(24);
    EXPECT_EQ(EVP_CIPHER_CTX_rand_key(library.start("DES-EDE3-CBC").get(), key.data()), 1);
    return key;
  };
  EXPECT_TRUE(same(key_from(preferred), key_from(alone)));
}

INSTANTIATE_TEST_SUITE_P(Routes, ChosenGenerator, testing::Values("gpu", "cpu"));

}  // namespace
}  // namespace gpucrypt::test
