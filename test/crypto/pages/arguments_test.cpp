// What page calls refuse, before they launch anything.
#include <functional>

#include "test/crypto/pages/page_call.h"

namespace gpucrypt::test {
namespace {

void expect_refusal(gpucrypt_status status, const std::string& words,
                    const std::function<void(gpucrypt_pages&)>& spoil) {
  Random random("refusals");
  PagePlan plan{"aes-128-gcm", Job::seal, 4, 64, 8};
  plan.index_size = 4;
  PageCall call(plan, random);
  spoil(call.pages);
  const Tally tally;
  EXPECT_EQ(call.run(), status) << words;
  EXPECT_TRUE(last_error_has(words)) << gpucrypt_last_error();
  EXPECT_EQ(tally.launches(), 0);
}

TEST(PageArguments, AreRefusedByName) {
  constexpr gpucrypt_status bad = GPUCRYPT_ERROR_ARGUMENT;
  expect_refusal(GPUCRYPT_ERROR_LENGTH, "1 byte to", [](auto& p) { p.page_size = 0; });
  expect_refusal(GPUCRYPT_ERROR_LENGTH, "at most", [](auto& p) { p.count = SIZE_MAX; });
  expect_refusal(bad, "nonces", [](auto& p) { p.nonces = nullptr; });
  expect_refusal(bad, "tags", [](auto& p) { p.tags = nullptr; });
  expect_refusal(bad, "the AAD is null", [](auto& p) { p.aad = nullptr; });
  expect_refusal(bad, "4 or 8", [](auto& p) { p.index_size = 2; });
  expect_refusal(bad, "no rows", [](auto& p) { p.index_rows = 0; });
  expect_refusal(bad, "not aligned", [](auto& p) { p.index = p.verdicts + 1; });
  expect_refusal(bad, "end of its GPU allocation", [](auto& p) { p.index_rows = 1 << 30; });
  expect_refusal(bad, "end of memory", [](auto& p) { p.in_stride = SIZE_MAX / 2; });
  expect_refusal(bad, "the stride is 48", [](auto& p) { p.out_stride = 48; });
  expect_refusal(bad, "the output and the tags overlap", [](auto& p) { p.tags = p.out; });
  expect_refusal(bad, "the output and the input overlap",
                 [](auto& p) { p.out = const_cast<void*>(p.in); });
}

TEST(PageArguments, MayDescribeNoPages) {
  const gpucrypt_pages none{};
  EXPECT_OK(gpucrypt_digest_pages("sha256", &none, nullptr));
  EXPECT_EQ(gpucrypt_digest_pages("sha256", nullptr, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_seal_pages(nullptr, &none, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_digest_pages("aes-128-gcm", &none, nullptr), GPUCRYPT_ERROR_ALGORITHM);
}

TEST(PageArguments, OfAnAsynchronousOpenIncludeVerdicts) {
  Random random("verdicts");
  PageCall call({"aes-128-gcm", Job::open, 2, 16}, random);
  call.pages.verdicts = nullptr;
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  EXPECT_EQ(call.run(&order), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_OK(call.run());
}

TEST(KeyObject, NeedsAnAeadAndASecretOfItsSize) {
  const Data secret(32);
  gpucrypt_key* key = nullptr;
  EXPECT_EQ(gpucrypt_key_new(&key, "aes-256-ctr", secret.data(), 32, nullptr),
            GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(gpucrypt_key_new(&key, "aes-128-gcm", secret.data(), 32, nullptr), GPUCRYPT_ERROR_KEY);
  EXPECT_TRUE(last_error_has("aes-128-gcm takes a key of 16 bytes"));
  EXPECT_EQ(gpucrypt_key_new(&key, "aes-256-gcm", nullptr, 32, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(key, nullptr);
  gpucrypt_key_free(nullptr);
}

}  // namespace
}  // namespace gpucrypt::test
