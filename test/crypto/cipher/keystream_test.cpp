// Keystream made ahead of a run of small calls.
#include "src/device/emulated/backend.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

constexpr size_t call = 4096;

class KeystreamAhead : public testing::TestWithParam<std::string> {
 protected:
  // Our context beside OpenSSL's, fed the same calls.
  struct Pair {
    CipherHandle ours;
    CipherHandle theirs;
  };

  Pair make_pair(FrontEnd front_end) {
    const Keying keying = random_keying(random, GetParam(), true);
    return {keyed(front_end, keying), keyed(FrontEnd::openssl, keying)};
  }

  void feed(const Pair& pair, size_t calls, size_t least = call, size_t most = call) {
    for (size_t i = 0; i < calls; ++i) {
      const Data in = random.bytes(random.between(least, most));
      ASSERT_TRUE(same(update(pair.ours, in), update(pair.theirs, in))) << "call " << i;
    }
  }

  With small_windows{{"BUFFER_SIZE", "64K"}};
  Random random{GetParam()};
};

TEST_P(KeystreamAhead, ServesARunWithFewLaunches) {
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}});
    for (const FrontEnd front_end : our_front_ends()) {
      const Pair pair = make_pair(front_end);
      feed(pair, 20, 3000, 5000);
      const Tally tally;
      feed(pair, 100, 1, 6000);
      EXPECT_LE(tally.launches(), 6) << method;
      EXPECT_GT(tally.gpu_bytes(), 200'000);
      EXPECT_EQ(tally.cpu_bytes(), 0);
    }
  }
}

TEST_P(KeystreamAhead, GivesWayToCopiesLargeCallsNewIvsAndTheCpu) {
  Pair pair = make_pair(FrontEnd::provider);
  feed(pair, 21, 4001, 4001);
  const Pair copy{copy_of(pair.ours), copy_of(pair.theirs)};
  feed(pair, 3);
  pair = make_pair(FrontEnd::provider);
  feed(copy, 20);
  feed(copy, 1, 300'000, 300'000);
  feed(copy, 20);
  const Data iv = random.bytes(16);
  for (const auto* context : {&copy.ours, &copy.theirs}) {
    EVP_CipherInit_ex(context->get(), nullptr, nullptr, nullptr, iv.data(), -1);
  }
  feed(copy, 21, 4001, 4001);
  const With settings({{"ROUTE", "cpu"}});
  const Tally tally;
  feed(copy, 2);
  EXPECT_EQ(tally.cpu_bytes(), 2 * call);
}

TEST_P(KeystreamAhead, ReportsTheIvOfTheBytesConsumed) {
  const Pair pair = make_pair(FrontEnd::provider);
  feed(pair, 30, 4001, 4001);
  Data ours(16);
  Data theirs(16);
  EVP_CIPHER_CTX_get_updated_iv(pair.ours.get(), ours.data(), 16);
  EVP_CIPHER_CTX_get_updated_iv(pair.theirs.get(), theirs.data(), 16);
  EXPECT_EQ(ours, theirs);
}

TEST_P(KeystreamAhead, NeverHappensForAContextThatKeepsStartingAgain) {
  const Pair pair = make_pair(FrontEnd::provider);
  const Tally tally;
  for (int round = 0; round < 40; ++round) {
    const Data iv = random.bytes(16);
    EVP_CipherInit_ex(pair.ours.get(), nullptr, nullptr, nullptr, iv.data(), -1);
    update(pair.ours, Data(call));
  }
  EXPECT_EQ(tally.launches(), 40);
}

INSTANTIATE_TEST_SUITE_P(CounterModes, KeystreamAhead,
                         testing::Values("aes-256-ctr", "sm4-ctr", "chacha20"),
                         [](const auto& test) { return identifier(test.param); });

TEST(KeystreamWindows, OfAThousandContextsStayInsideTheMemoryLimit) {
  Random random("thousand");
  const With settings({{"MEMORY_LIMIT", "4M"}});
  const Keying keying = random_keying(random, "chacha20", true);
  const Data in = random.bytes(16 * 16 + 17000 + 100);
  const Data wanted = expected(keying, in);
  std::vector<CipherHandle> contexts;
  const Tally tally;
  for (int i = 0; i < 1000; ++i) {
    const CipherHandle& context = contexts.emplace_back(keyed(FrontEnd::provider, keying));
    Data out;
    {
      // The start of the run is not what is tested here.
      const With quick({{"ROUTE", "cpu"}});
      for (size_t done = 0; done < 256; done += 16) out += update(context, part(in, done, 16));
    }
    out += update(context, part(in, 256, 17000));
    ASSERT_TRUE(same(out += update(context, part(in, 17256, 100)), wanted));
  }
  EXPECT_EQ(tally.gpu_bytes(), 1000 * 17100);
  EXPECT_GT(tally.launches(), 2000);
  size_t pinned = 0;
  for (const auto& allocation : device::emulated::allocations()) {
    pinned += allocation.place == Place::pinned ? allocation.size : 0;
  }
  EXPECT_LE(pinned, 4 << 20);
}

}  // namespace
}  // namespace gpucrypt::test
