// SLH-DSA through the provider, beside OpenSSL alone.
#include <openssl/async.h>

#include <thread>

#include "test/openssl/signature/signing.h"

namespace gpucrypt::test {
namespace {

const Options::value_type deterministic = {"deterministic", "1"};

std::string hex(const Data& bytes) {
  std::string digits(2 * bytes.size() + 1, '\0');
  OPENSSL_buf2hexstr_ex(digits.data(), digits.size(), nullptr, bytes.data(), bytes.size(), '\0');
  digits.pop_back();
  return digits;
}

class SlhDsa : public Signing {
 protected:
  static constexpr const char* quickest = "SLH-DSA-SHA2-128f";

  void SetUp() override {
    their_key = generate(alone, quickest);
    if (their_key == nullptr) {
      openssl_errors();
      GTEST_SKIP() << "SLH-DSA needs OpenSSL 3.5";
    }
    key = read_key(ours, private_der(their_key));
  }

  // Returns whether both could sign.
  bool agree(const Options& options, const Data& text, size_t room = 0) const {
    const Outcome expected = sign_message(alone, their_key, nullptr, options, text, room);
    EXPECT_TRUE(sign_message(ours, key, nullptr, options, text, room) == expected)
        << testing::PrintToString(options) << expected.errors;
    return expected.signature.has_value();
  }

  Random random{"slh-dsa"};
  const Data message = random.bytes(300);
  Key their_key{nullptr, EVP_PKEY_free};
  Key key{nullptr, EVP_PKEY_free};
  const Tally tally;
};

TEST_F(SlhDsa, EachSetHasTheEntryPointsOfTheDefaultProvider) {
  for (const int operation : {OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE}) {
    auto offered = ours.entry_points(operation);
    size_t compared = 0;
    for (auto [names, ids] : alone.entry_points(operation)) {
      if (!names.starts_with("SLH-DSA")) continue;
      ++compared;
      if (operation == OSSL_OP_KEYMGMT) ids.erase(OSSL_FUNC_KEYMGMT_LOAD);
      EXPECT_EQ(offered[names], ids) << names;
    }
    EXPECT_EQ(compared, 12U);
  }
}

TEST_F(SlhDsa, EachParameterMeansWhatItDoesToOpenSsl) {
  const Options::value_type context = {"hexcontext-string", hex(random.bytes(255))};
  const Options::value_type entropy = {"hextest-entropy", hex(random.bytes(16))};
  const Options::value_type raw = {"message-encoding", "0"};
  EXPECT_TRUE(agree({deterministic}, {}));
  EXPECT_TRUE(agree({context, deterministic}, message));
  EXPECT_TRUE(agree({deterministic, entropy}, message));
  EXPECT_TRUE(agree({context, raw, entropy}, message));
  EXPECT_EQ(tally.gpu_operations(), 4U);
}

TEST_F(SlhDsa, HedgedSignaturesDiffer) {
  const Options options = {{"context-string", "purpose"}};
  const Outcome first = sign_message(ours, key, nullptr, options, message);
  EXPECT_FALSE(sign_message(ours, key, nullptr, options, message) == first);
  EXPECT_TRUE(verifies(alone, their_key, nullptr, options, message, first));
  EXPECT_TRUE(verifies(ours, public_part(ours, key), nullptr, options, message, first));
  EXPECT_FALSE(verifies(ours, key, nullptr, {}, message, first));
  EXPECT_EQ(tally.gpu_operations(), 2U);
}

TEST_F(SlhDsa, ContextsCanBeCopiedAndUsedAgain) {
  const Data entropy = random.bytes(16);
  const auto transcript = [&](const Library& library, const Key& used) {
    const Owned<EVP_MD_CTX> first(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    const Owned<EVP_MD_CTX> copy(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    std::vector<Outcome> outcomes;
    const auto sign = [&](EVP_MD_CTX* context) {
      outcomes.push_back(Outcome::of(20000, [&](uint8_t* out, size_t* size) {
        return EVP_DigestSign(context, out, size, message.data(), message.size());
      }));
    };
    EVP_PKEY_CTX* inner = nullptr;
    EVP_DigestSignInit_ex(first.get(), &inner, nullptr, library.get(), nullptr, used.get(),
                          nullptr);
    EXPECT_TRUE(set_options(
        inner, {deterministic, {"context-string", "kept"}, {"hextest-entropy", hex(entropy)}}));
    EXPECT_EQ(EVP_MD_CTX_copy_ex(copy.get(), first.get()), 1);
    sign(first.get());
    EVP_DigestSignInit_ex(first.get(), nullptr, nullptr, library.get(), nullptr, nullptr, nullptr);
    sign(first.get());
    sign(copy.get());
    return outcomes;
  };
  EXPECT_TRUE(transcript(ours, key) == transcript(alone, their_key));
  EXPECT_EQ(tally.gpu_operations(), 3U);
}

TEST_F(SlhDsa, BadInputGetsOpenSslsErrors) {
  EXPECT_FALSE(agree({{"hexcontext-string", hex(random.bytes(256))}}, message));
  EXPECT_FALSE(agree({{"hextest-entropy", hex(random.bytes(15))}}, message));
  EXPECT_FALSE(agree({}, message, 17087));
  EXPECT_EQ(sign_message(ours, key, "SHA256", {}, message),
            sign_message(alone, their_key, "SHA256", {}, message));
  EXPECT_EQ(sign_message(ours, public_part(ours, key), nullptr, {}, message),
            sign_message(alone, public_part(alone, their_key), nullptr, {}, message));
  EXPECT_EQ(generate(ours, quickest, {{"hexseed", hex(random.bytes(47))}}), nullptr);
  openssl_errors();
  EXPECT_EQ(tally.launches(), 0U);
}

TEST_F(SlhDsa, ASeedGivesOpenSslsKey) {
  for (const auto& [name, size] : {std::pair{quickest, 48}, {"SLH-DSA-SHAKE-192f", 72}}) {
    const Options seed = {{"hexseed", hex(random.bytes(size))}};
    EXPECT_TRUE(
        same(private_der(generate(ours, name, seed)), private_der(generate(alone, name, seed))));
  }
  const Key fresh = generate(ours, quickest);
  const Key copy(EVP_PKEY_dup(fresh.get()), EVP_PKEY_free);
  EXPECT_EQ(EVP_PKEY_check(context_for(alone, read_key(alone, private_der(copy))).get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(fresh.get(), generate(ours, quickest).get()), 0);
  EXPECT_EQ(tally.gpu_operations(), 4U);
}

TEST_F(SlhDsa, TheCpuGivesTheSameBytes) {
  for (const char* route : {"cpu", "auto"}) {
    const With chosen({{"ROUTE", route}, {"DEVICE", "none"}, {"THREADS", "4"}});
    EXPECT_TRUE(agree({deterministic}, message));
  }
  EXPECT_EQ(tally.cpu_operations(), 2U);
}

TEST_F(SlhDsa, PausesAJob) {
  std::function<bool()> body = [&] { return agree({deterministic}, message); };
  const Owned<ASYNC_WAIT_CTX> waiting(ASYNC_WAIT_CTX_new(), ASYNC_WAIT_CTX_free);
  const auto run = [](void* address) { return int{(**static_cast<decltype(body)**>(address))()}; };
  auto* address = &body;
  ASYNC_JOB* job = nullptr;
  int result = 0;
  size_t pauses = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenSSL copies the pointer
  while (ASYNC_start_job(&job, waiting.get(), &result, run, &address, sizeof address) ==
         ASYNC_PAUSE) {
    ++pauses;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(result, 1);
  EXPECT_GT(pauses, 0U);
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

}  // namespace
}  // namespace gpucrypt::test
