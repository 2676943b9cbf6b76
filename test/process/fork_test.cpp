// Children forked after the devices have started.
#include <atomic>
#include <thread>

#include "test/process/jobs.h"
#include "test/support/ciphers.h"
#include "test/support/sanitizer.h"

namespace gpucrypt::test {
namespace {

// See passes_in_child().
constexpr bool may_fork_while_busy = !has_sanitizer;

TEST(Fork, MakesTheParentsGpuMemoryAnError) {
  const Placed data(GPUCRYPT_GPU, Data(64));
  EXPECT_TRUE(passes_in_child([&] {
    Data extra;
    for (const Kind kind : {Kind::counter_cipher, Kind::aead, Kind::hash}) {
      EXPECT_EQ((Job{kind, Data(48)}).run(data.data(), data.data(), 64, extra),
                GPUCRYPT_ERROR_NO_DEVICE);
      EXPECT_TRUE(last_error_has("forked"));
    }
  }));
}

TEST(Fork, LetsChildrenAndGrandchildrenGoOnWithInheritedContexts) {
  Random random("fork");
  const Data in = random.bytes(4001);
  std::vector<std::pair<CipherHandle, CipherHandle>> pairs;
  for (const FrontEnd front_end : our_front_ends()) {
    for (const char* name : {"aes-256-ctr", "aes-256-cbc", "chacha20-poly1305"}) {
      const Keying keying = random_keying(random, name, false);
      pairs.emplace_back(keyed(front_end, keying), keyed(FrontEnd::openssl, keying));
    }
  }
  const auto go_on = [&](int calls) {
    for (const auto& [ours, theirs] : pairs) {
      for (int call = 0; call < calls; ++call)
        ASSERT_TRUE(same(update(ours, in), update(theirs, in)));
    }
  };
  // Enough for keystream to be made ahead.
  go_on(20);

  std::atomic<bool> stop{false};
  std::thread busy([&] {
    // No EVP here: a child would inherit OpenSSL's own locks.
    const Job job{Kind::aead, Data(48, 1)};
    Data out(in.size());
    Data tag;
    while (!stop && may_fork_while_busy) EXPECT_OK(job.run(in.data(), out.data(), in.size(), tag));
  });
  if (!may_fork_while_busy) busy.join();
  for (int round = 0; round < 5; ++round) {
    EXPECT_TRUE(passes_in_child([&] {
      const Tally tally;
      go_on(2);
      EXPECT_EQ(tally.cpu_bytes("forked"), tally.cpu_bytes());
      EXPECT_EQ(tally.gpu_bytes(), 0);
      EXPECT_TRUE(passes_in_child([&] { go_on(2); }));
      pairs.clear();
    }));
  }
  stop = true;
  if (busy.joinable()) busy.join();
  // The children have left the parent's keystream alone.
  const Tally tally;
  go_on(2);
  EXPECT_EQ(tally.cpu_bytes(), 0);
}

}  // namespace
}  // namespace gpucrypt::test
