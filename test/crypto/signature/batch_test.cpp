// gpucrypt_sign_batch() and its keys.
#include "src/crypto/signature/rsa/sample_key.h"
#include "test/crypto/signature/rsa_keys.h"

namespace gpucrypt::test {
namespace {

using Key = Owned<gpucrypt_signing_key>;

gpucrypt_status read_key(const Data& file, const char* passphrase = nullptr) {
  gpucrypt_signing_key* key = nullptr;
  const auto status = gpucrypt_signing_key_new(&key, file.data(), file.size(), passphrase);
  EXPECT_EQ(key != nullptr, status == GPUCRYPT_OK);
  gpucrypt_signing_key_free(key);
  return status;
}

struct KeyPair {
  explicit KeyPair(OpenSslKey key) : openssl(std::move(key)) {
    const Data file = key_file(openssl, "DER");
    gpucrypt_signing_key* read = nullptr;
    EXPECT_OK(gpucrypt_signing_key_new(&read, file.data(), file.size(), nullptr));
    ours.reset(read);
  }

  OpenSslKey openssl;
  Key ours{nullptr, gpucrypt_signing_key_free};
};

class SignBatch : public testing::Test {
 protected:
  void add(const KeyPair& key, size_t digest_size, size_t count = 1) {
    for (size_t i = 0; i < count; ++i) {
      const Data& digest = digests.emplace_back(random.bytes(digest_size));
      Data& signature = signatures.emplace_back(gpucrypt_signature_size(key.ours.get()));
      items.push_back(
          {key.ours.get(), digest.data(), digest.size(), signature.data(), signature.size()});
      keys.push_back(&key);
    }
  }

  void clear() { digests = signatures = {}, items = {}, keys = {}; }

  gpucrypt_status sign(const char* hash, unsigned flags = 0, size_t salt_size = 0) {
    const gpucrypt_sign_options options{hash, flags, salt_size, nullptr, 0};
    return gpucrypt_sign_batch(items.data(), items.size(), &options);
  }

  void expect_openssls_bytes(const char* hash) {
    for (size_t i = 0; i < items.size(); ++i) {
      EXPECT_TRUE(
          same(signatures[i], openssl_signature(keys[i]->openssl, digests[i], {{"digest", hash}})))
          << hash << ", item " << i;
    }
  }

  const With allowed{{"SIGNATURES", "rsa"}};
  Random random{"batch"};
  const KeyPair usual{rsa::sample_key(2048)};
  std::vector<const KeyPair*> keys;
  std::vector<Data> digests;
  std::vector<Data> signatures;
  std::vector<gpucrypt_sign_item> items;
};

TEST_F(SignBatch, SendsEachKeyWhereItCanGo) {
  const KeyPair small_exponent(generate_key("RSA", {{"bits", "2048"}, {"e", "3"}}));
  const KeyPair larger(rsa::sample_key(3072));
  const KeyPair odd_size(generate_key("RSA", {{"bits", "1025"}}));
  const KeyPair three_primes(generate_key("RSA", {{"bits", "2048"}, {"primes", "3"}}));
  for (const KeyPair* key : {&usual, &odd_size, &larger, &small_exponent, &three_primes})
    add(*key, 32);
  const Tally tally;
  ASSERT_OK(sign("sha256"));
  expect_openssls_bytes("sha256");
  EXPECT_EQ(tally.gpu_operations(), 3);
  EXPECT_EQ(tally.cpu_operations("unsuited_key"), 2);
  EXPECT_STREQ(gpucrypt_signing_key_algorithm(larger.ours.get()), "rsa-3072");
}

TEST_F(SignBatch, IsCutIntoRunsOnEveryTransferMethod) {
  add(usual, 32, on_real_gpu() ? 3000 : 33);
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}, {"BUFFER_SIZE", on_real_gpu() ? "512K" : "8K"}});
    for (Data& signature : signatures) std::fill(signature.begin(), signature.end(), 0);
    const Tally tally;
    ASSERT_OK(sign("SHA256"));
    expect_openssls_bytes("sha256");
    EXPECT_EQ(tally.gpu_operations(), items.size());
    EXPECT_EQ(tally.launches(), 4);
  }
}

TEST_F(SignBatch, KeepsKeysOnTheCpuUnlessAllowed) {
  add(usual, 32, 3);
  for (const char* value : {"", "slh-dsa"}) {
    const With settings({{"SIGNATURES", value}});
    const Tally tally;
    ASSERT_OK(sign("sha256"));
    expect_openssls_bytes("sha256");
    EXPECT_EQ(tally.cpu_operations("disabled"), 3);
    EXPECT_EQ(tally.launches(), 0);
  }
}

TEST_F(SignBatch, LeavesAFewToTheCpuOnAuto) {
  const With settings({{"ROUTE", "auto"}});
  add(usual, 32);
  const Tally tally;
  ASSERT_OK(sign("sha256"));
  EXPECT_EQ(tally.cpu_operations(), 1);
}

TEST_F(SignBatch, PadsForEveryHashAsOpenSslDoes) {
  const With settings({{"ROUTE", "cpu"}});
  for (const char* hash :
       {"md5", "sha1", "md5-sha1", "sha224", "sha256", "sha384", "sha512", "sha512-224",
        "sha512-256", "sha3-224", "sha3-256", "sha3-384", "sha3-512"}) {
    clear();
    add(usual, EVP_MD_get_size(EVP_get_digestbyname(hash)));
    ASSERT_OK(sign(hash));
    expect_openssls_bytes(hash);
  }
}

TEST_F(SignBatch, MakesPssThatOpenSslVerifies) {
  const KeyPair odd_size(generate_key("RSA", {{"bits", "1025"}}));
  for (const size_t salt : {0, 20, 78}) {
    clear();
    add(usual, 48);
    add(odd_size, 48);
    ASSERT_OK(sign("sha384", GPUCRYPT_SIGN_PSS | GPUCRYPT_SIGN_SALT_SIZE, salt));
    for (size_t i = 0; i < items.size(); ++i) {
      EXPECT_TRUE(openssl_verifies(keys[i]->openssl, digests[i], signatures[i],
                                   {{"digest", "sha384"},
                                    {"rsa_padding_mode", "pss"},
                                    {"rsa_pss_saltlen", std::to_string(salt)}}));
    }
  }
  EXPECT_EQ(sign("sha384", GPUCRYPT_SIGN_PSS | GPUCRYPT_SIGN_SALT_SIZE, 79), GPUCRYPT_ERROR_LENGTH);
}

TEST_F(SignBatch, KeepsToTheLimitsOfAPssKey) {
  const KeyPair limited(generate_key("RSA-PSS", {{"bits", "1024"},
                                                 {"rsa_pss_keygen_md", "sha256"},
                                                 {"rsa_pss_keygen_mgf1_md", "sha512"},
                                                 {"rsa_pss_keygen_saltlen", "32"}}));
  add(limited, 32);
  ASSERT_OK(sign("sha256", GPUCRYPT_SIGN_PSS));
  EXPECT_TRUE(openssl_verifies(limited.openssl, digests[0], signatures[0], {}));
  EXPECT_EQ(sign("sha256"), GPUCRYPT_ERROR_KEY);
  EXPECT_EQ(sign("sha3-256", GPUCRYPT_SIGN_PSS), GPUCRYPT_ERROR_KEY);
  EXPECT_EQ(sign("sha256", GPUCRYPT_SIGN_PSS | GPUCRYPT_SIGN_SALT_SIZE, 31), GPUCRYPT_ERROR_KEY);
}

TEST_F(SignBatch, RefusesBadItemsBeforeSigningAny) {
  add(usual, 32, 2);
  add(usual, 31);
  EXPECT_EQ(sign("sha256"), GPUCRYPT_ERROR_LENGTH);
  EXPECT_TRUE(last_error_has("item 2"));
  items.pop_back();
  EXPECT_EQ(sign(nullptr), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(sign("sha255"), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(sign("blake2s256"), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(sign("sha256", 64), GPUCRYPT_ERROR_ARGUMENT);
  const gpucrypt_sign_item good = items[1];
  const auto refusal = [&](auto field, auto value) {
    items[1] = good;
    items[1].*field = value;
    return sign("sha256");
  };
  const Placed on_gpu(GPUCRYPT_GPU, digests[1]);
  EXPECT_EQ(refusal(&gpucrypt_sign_item::key, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(refusal(&gpucrypt_sign_item::in, on_gpu.data()), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(refusal(&gpucrypt_sign_item::signature, items[0].signature), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(refusal(&gpucrypt_sign_item::signature_size, 255), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(signatures[0], Data(256));
  EXPECT_OK(gpucrypt_sign_batch(nullptr, 0, nullptr));
}

TEST(SigningKey, IsReadHoweverItWasSaved) {
  const OpenSslKey key = rsa::sample_key(2048);
  const Data pem = key_file(key, "PEM");
  Data windows = {0xef, 0xbb, 0xbf};
  Data utf16 = {0xff, 0xfe};
  for (const uint8_t byte : pem) {
    if (byte == '\n') windows.push_back('\r');
    windows.push_back(byte);
    utf16.insert(utf16.end(), {byte, 0});
  }
  Data after_another = key_file(key, "PEM", nullptr, EVP_PKEY_PUBLIC_KEY);
  after_another.insert(after_another.end(), pem.begin(), pem.end());
  for (const Data& file : {pem, windows, utf16, after_another}) EXPECT_OK(read_key(file));
}

TEST(SigningKey, SaysWhyItCannotBeRead) {
  const OpenSslKey key = rsa::sample_key(2048);
  for (const char* format : {"PEM", "DER"}) {
    const Data locked = key_file(key, format, "open sesame");
    EXPECT_OK(read_key(locked, "open sesame"));
    EXPECT_EQ(read_key(locked), GPUCRYPT_ERROR_KEY);
    EXPECT_TRUE(last_error_has("needs its passphrase"));
    EXPECT_EQ(read_key(locked, "open barley"), GPUCRYPT_ERROR_KEY);
    EXPECT_NE(read_key(key_file(key, format, nullptr, EVP_PKEY_PUBLIC_KEY)), GPUCRYPT_OK);
    EXPECT_TRUE(last_error_has("private key"));
  }
  EXPECT_EQ(read_key(key_file(generate_key("EC", {{"group", "P-256"}}), "PEM")),
            GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(read_key({}), GPUCRYPT_ERROR_FORMAT);
  EXPECT_EQ(read_key(Data(2 << 20)), GPUCRYPT_ERROR_LENGTH);
}

}  // namespace
}  // namespace gpucrypt::test
