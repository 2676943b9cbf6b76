// A failing device gives the right bytes or an error.
#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

class AeadFault : public AeadTest {
 protected:
  void SetUp() override {
    if (on_real_gpu()) GTEST_SKIP() << "only the emulated device fails on demand";
  }

  // Fails each operation of each kind in turn, until `call` no longer reaches it.
  template <class Call>
  static void fail_in_turn(const Call& call) {
    for (const std::string kind : {"alloc", "copy", "launch", "partial", "wait"}) {
      for (unsigned n = 1;; ++n) {
        const std::string fault = kind + ":" + std::to_string(n);
        SCOPED_TRACE(fault);
        const With settings{
            {"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"BUFFER_SIZE", "64K"}, {"FAULT", fault}};
        const Tally tally;
        call(n % 2 == 0);
        if (tally.faults() == 0) break;
      }
    }
  }
};

TEST_P(AeadFault, TheCpuFinishesAMessage) {
  const Sample sample = plain_sample(name, random, 70001);
  for (const char* method : transfer_methods) {
    const With settings{{"TRANSFER", method}};
    for (const bool in_place : {false, true}) {
      fail_in_turn([&](bool sealing) {
        const PlacedItem placed(sample, sealing, {.in_place = in_place});
        const gpucrypt_status status = run_item(placed, sealing);
        // Only plain copies write straight over the input.
        if (in_place && method == std::string("pageable") && last_error_has("input is lost") &&
            status != GPUCRYPT_OK)
          return;
        ASSERT_OK(status);
        placed.expect_done();
      });
    }
  }
}

TEST_P(AeadFault, TheCpuFinishesABatch) {
  const Sample sample = plain_sample(name, random, 5000);
  fail_in_turn([&](bool sealing) {
    const PlacedItem apart(sample, sealing, {});
    const PlacedItem in_place(sample, sealing, {.in_place = true});
    const gpucrypt_aead_item items[] = {apart.item(), in_place.item()};
    ASSERT_OK(sealing ? gpucrypt_seal_batch(name.c_str(), items, 2, nullptr)
                      : gpucrypt_open_batch(name.c_str(), items, 2, nullptr, nullptr));
    apart.expect_done();
    in_place.expect_done();
  });
}

TEST_P(AeadFault, AWrongKernelIsCaughtAtItsFirstUse) {
  const With settings{{"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"FAULT", "corrupt:1"}};
  const Tally tally;
  const PlacedItem placed(plain_sample(name, random, 5000), true, {});
  ASSERT_OK(run_item(placed, true));
  placed.expect_done();
  EXPECT_EQ(tally.faults(), 1U);
  EXPECT_EQ(tally.gpu_bytes(), 0U);
}

// The first four launches are the known-answer check.
TEST_P(AeadFault, HalfDoneWorkInPlaceIsAnError) {
  const With settings{
      {"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"TRANSFER", "zero-copy"}, {"FAULT", "partial:5"}};
  const PlacedItem placed(plain_sample(name, random, 100000), true,
                          {.in = GPUCRYPT_PINNED, .in_place = true});
  EXPECT_EQ(run_item(placed, true), GPUCRYPT_ERROR_DEVICE);
  EXPECT_TRUE(last_error_has("input is lost"));
}

TEST_P(AeadFault, AnOpenThatBreaksOffReleasesNothing) {
  const With settings{{"BUFFER_SIZE", "64K"}, {"THREADS", "1"}, {"FAULT", "launch:7"}};
  const PlacedItem placed(plain_sample(name, random, 300000), false, {});
  EXPECT_EQ(run_item(placed, false), GPUCRYPT_ERROR_DEVICE);
  placed.expect_cleared();
}

TEST_P(AeadFault, AContextStaysFailedUntilItsNextIv) {
  const Sample sample = plain_sample(name, random, 100, 0);
  for (const FrontEnd front_end : our_front_ends()) {
    const CipherHandle context = begin(front_end, sample, true);
    Data out(100);
    int written = 0;
    {
      const With settings{{"FAULT", "launch:5"}};
      EXPECT_EQ(EVP_CipherUpdate(context.get(), out.data(), &written, sample.plaintext.data(), 100),
                0);
      EXPECT_NE(openssl_errors().find("GPU failed"), std::string::npos);
    }
    EXPECT_EQ(EVP_CipherUpdate(context.get(), out.data(), &written, sample.plaintext.data(), 100),
              0);
    EXPECT_FALSE(try_finish(context));
    openssl_errors();
    ASSERT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, nullptr, sample.nonce.data(), -1),
              1);
    EXPECT_TRUE(same(feed(context, sample.plaintext), sample.ciphertext));
    expect_tag(context, sample, true);
  }
}

FOR_BOTH_MODES(AeadFault);

}  // namespace
}  // namespace gpucrypt::test
