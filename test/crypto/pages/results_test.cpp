// Pages give OpenSSL's bytes, in every layout and on every route.
#include "test/crypto/hash/reference.h"
#include "test/crypto/pages/page_call.h"

namespace gpucrypt::test {
namespace {

const std::vector<gpucrypt_place> anywhere(std::begin(places), std::end(places));

void expect_right(const PagePlan& plan, Random& random, bool on_gpu = true) {
  const PageCall call(plan, random);
  const Tally tally;
  EXPECT_EQ(call.run(), call.expected_status()) << gpucrypt_last_error();
  call.expect_done();
  EXPECT_EQ(on_gpu ? tally.gpu_bytes() : tally.cpu_bytes(), call.payload());
}

class EveryAead : public AeadTest {};
FOR_EVERY_AEAD(EveryAead);

TEST_P(EveryAead, TakesPagesOfAnySize) {
  for (const size_t size : {1, 15, 16, 17, 64, 100, 256, 1000, 4096, 9001}) {
    const size_t count = random.between(1, size < 1000 ? 70 : 5);
    expect_right(PagePlan{name, size % 2 == 0 ? Job::seal : Job::open, count, size}.vary(
                     random, {GPUCRYPT_GPU}),
                 random);
  }
}

TEST_P(EveryAead, RunsOnACardWithLittleSharedMemory) {
  const With small({{"EMULATION", "shared:64K"}});
  for (const size_t size : {33, 256, 5000}) {
    for (const Job job : {Job::seal, Job::open}) {
      expect_right(PagePlan{name, job, 5, size}.vary(random, {GPUCRYPT_GPU}), random);
    }
  }
}

class BothModes : public AeadTest {
 protected:
  PagePlan any_plan(const std::vector<gpucrypt_place>& among) {
    const size_t size = random.chance(50) ? 16 * random.between(1, 200) : random.between(1, 6000);
    return PagePlan{name, random.chance(50) ? Job::seal : Job::open, random.between(1, 20), size}
        .vary(random, among);
  }
};
FOR_BOTH_MODES(BothModes);

// With so many pages, teams are narrower than a warp, and each warp takes several turns.
TEST_P(BothModes, FillsTheDeviceWithSmallPages) {
  for (const size_t size : {48, 256, 1030, 4096}) {
    for (const Job job : {Job::seal, Job::open}) {
      PagePlan plan{name, job, for_each_sm(size == 4096 ? 65 : 135) + 1, size, 20};
      plan.index_size = 4;
      if (job == Job::open) plan.wrong_tags = {0, 9, plan.count - 1};
      expect_right(plan, random);
    }
  }
}

// GCM's counter carries into its second byte at 4 KiB, and into its third at 1 MiB.
// An odd gap gives the pages of one warp different offsets.
TEST_P(BothModes, TakesPagesAtEveryOffset) {
  for (const size_t size : {64, 256, 1030, 4096}) {
    for (const Job job : {Job::seal, Job::open}) {
      PagePlan plan{name, job, size < 1000 ? for_each_sm(135) + 1 : 17, size};
      plan.in = {GPUCRYPT_GPU, 3, 1};
      plan.out = {GPUCRYPT_GPU, 5, 2};
      plan.index_size = 4;
      plan.out_of_range = {3};
      if (job == Job::open) plan.wrong_tags = {0, 9};
      expect_right(plan, random);
    }
  }
}

TEST_P(BothModes, CutsLongPagesAndLeavesItsWorkspaceClear) {
  for (const size_t size : {mib + 4099, 70 * kib, 8 * kib, 70 * kib}) {
    PagePlan plan{name, size > mib ? Job::seal : Job::open, size > mib ? 1U : 3U, size, 5};
    if (plan.job == Job::open) plan.wrong_tags = {1};
    expect_right(plan, random);
  }
}

TEST_P(BothModes, TakesEachArrayAnywhereByEachMethod) {
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}, {"BUFFER_SIZE", "16K"}});
    for (int round = 0; round < 25; ++round) expect_right(any_plan(anywhere), random);
  }
}

TEST_P(BothModes, RunsOnADeviceThatCannotMapHostMemory) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the emulated device";
  const With settings({{"EMULATION", "no-mapping,reorder:3"}});
  for (int round = 0; round < 20; ++round) expect_right(any_plan(anywhere), random);
}

TEST_P(BothModes, RunsWithoutAGpu) {
  const With settings({{"DEVICE", "none"}, {"ROUTE", "auto"}, {"THREADS", "3"}});
  for (int round = 0; round < 20; ++round)
    expect_right(any_plan({GPUCRYPT_ORDINARY}), random, false);
  expect_right(PagePlan{name, Job::open, 1500, 4 * kib}.vary(random, {GPUCRYPT_ORDINARY}), random,
               false);
}

TEST_P(BothModes, LeavesHostPagesToTheCpuAfterAFault) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the emulated device";
  for (const char* fault : {"launch:2", "launch:8", "partial:9", "corrupt:1", "alloc:3"}) {
    const With settings(
        {{"FAULT", fault}, {"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"BUFFER_SIZE", "16K"}});
    const PageCall call(PagePlan{name, Job::open, 40, 2000}.vary(random, {GPUCRYPT_ORDINARY}),
                        random);
    const Tally tally;
    EXPECT_EQ(call.run(), call.expected_status()) << fault << ": " << gpucrypt_last_error();
    call.expect_done();
    EXPECT_GT(tally.cpu_bytes("fault"), 0) << fault;
  }
}

TEST_P(BothModes, StagesPagesThatAreLargerThanTheMemoryLimit) {
  const With settings({{"MEMORY_LIMIT", "2M"}});
  PagePlan plan{name, Job::open, 3, 300 * kib, 7};
  plan.in.place = plan.out.place = GPUCRYPT_ORDINARY;
  plan.index_size = 8;
  plan.wrong_tags = {0};
  expect_right(plan, random);
}

TEST_P(BothModes, SealsRecordsInWhichPagesAndTagsTakeTurns) {
  constexpr size_t size = 100;
  constexpr size_t record = 12 + size + 16;
  const Data secret = random.bytes(32);
  for (const gpucrypt_place place : places) {
    Data expected = random.bytes(3 * record);
    const Placed records(place, expected);
    for (size_t at = 0; at < expected.size(); at += record) {
      Sample sample{name, secret, part(expected, at, 12), {}, part(expected, at + 12, size)};
      sample.seal_with_openssl();
      std::ranges::copy(sample.ciphertext += sample.tag, &expected[at + 12]);
    }
    gpucrypt_pages pages{};
    pages.count = 3;
    pages.page_size = size;
    pages.nonces = records.data();
    pages.in = pages.out = records.data() + 12;
    pages.tags = records.data() + 12 + size;
    pages.nonce_stride = pages.in_stride = pages.out_stride = pages.tag_stride = record;
    EXPECT_OK(gpucrypt_seal_pages(make_key(name, secret).get(), &pages, nullptr));
    EXPECT_TRUE(same(records.read(), expected));
  }
}

std::vector<gpucrypt_aead_item> items_of(const PageCall& call) {
  const gpucrypt_pages& pages = call.pages;
  const auto row = [](const void* base, size_t i, size_t size) {
    return static_cast<uint8_t*>(const_cast<void*>(base)) + i * size;
  };
  std::vector<gpucrypt_aead_item> items(pages.count);
  for (size_t i = 0; i < items.size(); ++i) {
    items[i] = {call.secret.data(),
                32,
                row(pages.nonces, i, 12),
                12,
                row(pages.aad, i, pages.aad_size),
                pages.aad_size,
                row(pages.in, i, pages.page_size),
                row(pages.out, i, pages.page_size),
                pages.page_size,
                row(pages.tags, i, 16),
                16};
  }
  return items;
}

TEST_P(BothModes, TakesAnEvenBatchUnderOneKeyToTheKernelForPages) {
  for (const bool is_even : {true, false}) {
    PagePlan plan{name, Job::open, 600, 80, 3};
    plan.nonces.place = GPUCRYPT_ORDINARY;
    plan.wrong_tags = {17, 599};
    const PageCall call(plan, random);
    std::vector<gpucrypt_aead_item> items = items_of(call);
    if (!is_even) std::swap(items[300], items[400]);
    const With traced({{"TRACE", "on"}, {"QUIET", "off"}});
    testing::internal::CaptureStderr();
    EXPECT_EQ(gpucrypt_open_batch(name.c_str(), items.data(), 600, call.pages.verdicts, nullptr),
              GPUCRYPT_ERROR_AUTHENTICATION);
    EXPECT_EQ(testing::internal::GetCapturedStderr().find("_pages") != std::string::npos, is_even);
    EXPECT_TRUE(last_error_has("2 of 600 items"));
    call.expect_done();
  }
}

TEST_P(BothModes, CopiesTheNoncesOfAnAsynchronousEvenBatch) {
  PagePlan plan{name, Job::open, 600, 16};
  plan.nonces.place = GPUCRYPT_PINNED;
  const PageCall call(plan, random);
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  ASSERT_OK(
      gpucrypt_open_batch(name.c_str(), items_of(call).data(), 600, call.pages.verdicts, &order));
  std::fill_n(static_cast<uint8_t*>(const_cast<void*>(call.pages.nonces)), 600 * 12, 0);
  EXPECT_OK(gpucrypt_synchronize(nullptr));
  call.expect_done();
}

class HashedPages : public EachHash {};
FOR_EACH_HASH(HashedPages);

TEST_P(HashedPages, HaveAnySizeAndPlace) {
  for (const size_t page_size : {1, 63, 64, 136, 1024, 1025, 3000, 4096}) {
    expect_right(
        PagePlan{hash, Job::digest, random.between(1, 70), page_size}.vary(random, anywhere),
        random);
  }
  const With settings({{"ROUTE", "cpu"}});
  expect_right(PagePlan{hash, Job::digest, 9, 2000}.vary(random, {GPUCRYPT_ORDINARY}), random,
               false);
}

TEST(Blake3Pages, MayHaveAnyTreeOfTiles) {
  Random random("tiles");
  for (const size_t size :
       {100 * kib, 256 * kib, 256 * kib + 1, 768 * kib, mib, 7 * (256 * kib) - 5}) {
    expect_right(PagePlan{"blake3", Job::digest, 2, size}.vary(random, {GPUCRYPT_GPU}), random);
  }
}

}  // namespace
}  // namespace gpucrypt::test
