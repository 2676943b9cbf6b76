// Work that is submitted now, and waited for or polled later.
#include <poll.h>

#include <deque>
#include <latch>

#include "src/crypto/pages/hash_pages.h"
#include "src/crypto/pages/page_work.h"
#include "src/runtime/routing/router.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {
namespace {

bool is_readable(int descriptor, int milliseconds) {
  pollfd ready{descriptor, POLLIN, 0};
  return poll(&ready, 1, milliseconds) == 1;
}

// Hashes of pages in ordinary memory, as a piece of work that takes several slots.
struct Hashing {
  explicit Hashing(Random& random) : in(random.bytes(count * size)) {}

  PageSet describe() {
    gpucrypt_pages given{};
    given.count = count;
    given.page_size = size;
    given.in = in.data();
    given.out = digests.data();
    return PageSet::check(given, PageJob::digest, 32);
  }

  void expect_done() const {
    const With on_cpu({{"ROUTE", "cpu"}});
    Data last(32);
    EXPECT_OK(gpucrypt_digest("sha256", &in[(count - 1) * size], size, last.data(), 32, nullptr));
    EXPECT_TRUE(same({digests.end() - 32, digests.end()}, last));
  }

  static constexpr size_t count = 40;
  static constexpr size_t size = 1024;
  Data in;
  Data digests = Data(count * 32);
  HashPages operation{*find_algorithm("sha256")};
  PageSet pages = describe();
  PageWork work{operation, pages};
  Route route{{operation.algorithm(), work.payload, work.memory_kinds}};
  Submission submission = route.submit(work);
};

TEST(Submission, OfMoreWorkThanTheSlotsHoldCompletesWhileItsThreadOnlyPolls) {
  Random random("polled");
  const With settings({{"BUFFER_SIZE", "16K"}, {"MEMORY_LIMIT", "1M"}});
  const Tally tally;
  std::deque<Hashing> all;
  for (int i = 0; i < 12; ++i) all.emplace_back(random).submission.descriptor();
  for (Hashing& each : all) {
    ASSERT_TRUE(is_readable(each.submission.descriptor(), 60'000));
    EXPECT_TRUE(each.submission.is_done());
  }
  EXPECT_EQ(tally.gpu_bytes(), 12 * Hashing::count * Hashing::size);
  for (const Hashing& each : all) each.expect_done();
}

TEST(Submission, IsRedoneOnTheCpuOrReportsItsFault) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the emulated device";
  Random random("fault");
  for (const std::string route : {"auto", "gpu"}) {
    const With settings({{"FAULT", "partial:3"}, {"ROUTE", route}, {"THRESHOLD", "0"}});
    const Tally tally;
    Hashing hashing(random);
    ASSERT_TRUE(is_readable(hashing.submission.descriptor(), 60'000));
    EXPECT_EQ(attempt([&] { hashing.submission.wait(); }), route == "auto");
    EXPECT_EQ(tally.faults(), 1);
    if (route == "auto") hashing.expect_done();
  }
}

TEST(Submission, IsNotDoneUntilItsWorkIsAndFailsInAForkedChild) {
  std::latch may_end(1);
  Submission submission([&] { may_end.wait(); });
  EXPECT_FALSE(is_readable(submission.descriptor(), 0));
  EXPECT_FALSE(submission.is_done());
  EXPECT_TRUE(passes_in_child([&] { EXPECT_THROW(submission.wait(), Error); }));
  may_end.count_down();
  submission.wait();
  EXPECT_TRUE(is_readable(submission.descriptor(), 60'000));
}

TEST(Submission, WaitsWhenItEnds) {
  bool done = false;
  {
    const Submission submission([&] { done = true; });
  }
  EXPECT_TRUE(done);
}

}  // namespace
}  // namespace gpucrypt::test
