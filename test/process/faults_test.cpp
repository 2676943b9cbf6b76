// Each device operation fails in turn: the result is right, or a clear error.
#include "src/device/emulated/backend.h"
#include "test/process/jobs.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

using Case = std::tuple<Kind, std::string>;

class EachFault : public testing::TestWithParam<Case> {
 protected:
  // Calls `check(status, output)` for every fault of every kind that the job comes to.
  template <class Check>
  void for_each_fault(gpucrypt_place place, bool in_place, Check check) {
    for (const std::string kind : {"alloc", "copy", "launch", "partial", "wait"}) {
      int nth = 1;
      for (;; ++nth) {
        const std::string fault = kind + ":" + std::to_string(nth);
        SCOPED_TRACE(fault + (in_place ? " in place" : ""));
        // Made first, so that they are not what fails.
        const Placed source(place, in);
        const Placed target(place, in);
        const Placed& out = in_place ? source : target;
        Data extra;
        gpucrypt_status status = GPUCRYPT_OK;
        const Tally tally;
        {
          const With failing({{"FAULT", fault}});
          status = job.run(source.data(), out.data(), in.size(), extra);
        }
        Data result = out.read();
        result += extra;
        if (tally.faults() == 0) {
          ASSERT_OK(status);
          ASSERT_TRUE(same(result, wanted));
          EXPECT_EQ(tally.gpu_bytes(), in.size());
          break;
        }
        check(status, result, tally);
        if (HasFailure()) return;
      }
      EXPECT_TRUE(nth > 1 || kind == "copy") << "no " << kind << " failed";
    }
  }

  Kind kind = std::get<0>(GetParam());
  With settings{{"DEVICE", "emulated"},
                {"TRANSFER", std::get<1>(GetParam())},
                {"BUFFER_SIZE", "4K"},
                {"ROUTE", "auto"},
                {"THRESHOLD", "0"}};
  Random random{"faults"};
  Job job{kind, random.bytes(48)};
  Data in = random.bytes(kind == Kind::keystream_ahead ? 52'000 : 10'000);
  Data wanted = job.expected(in);
};

TEST_P(EachFault, LeavesOrdinaryMemoryToTheCpu) {
  for (const bool in_place : {false, true}) {
    for_each_fault(GPUCRYPT_ORDINARY, in_place,
                   [&](gpucrypt_status status, const Data& result, const Tally& tally) {
                     ASSERT_OK(status);
                     EXPECT_TRUE(same(result, wanted));
                     EXPECT_EQ(tally.faults(), 1);
                     EXPECT_EQ(tally.gpu_bytes() + tally.cpu_bytes(), in.size());
                   });
  }
}

TEST_P(EachFault, RedoesPinnedMemoryOnlyFromIntactInput) {
  if (kind == Kind::keystream_ahead) in.resize(4096), wanted.resize(4096);
  int errors = 0;
  for (const bool in_place : {false, true}) {
    for_each_fault(
        GPUCRYPT_PINNED, in_place, [&](gpucrypt_status status, const Data& result, const Tally&) {
          if (status == GPUCRYPT_OK) {
            EXPECT_TRUE(same(result, wanted));
          } else {
            ++errors;
            EXPECT_TRUE(in_place && last_error_has("the input is lost")) << gpucrypt_last_error();
          }
        });
  }
  // A hash writes no data, and some methods stage small calls.
  EXPECT_TRUE(errors > 0 || kind == Kind::hash || kind == Kind::keystream_ahead);
}

TEST_P(EachFault, IsAnErrorOnRouteGpuAndInGpuMemory) {
  if (kind == Kind::keystream_ahead) in.resize(40'000), wanted.resize(40'000);
  const auto is_error = [](gpucrypt_status status, const Data&, const Tally& tally) {
    EXPECT_TRUE(status == GPUCRYPT_ERROR_DEVICE || status == GPUCRYPT_ERROR_MEMORY) << status;
    EXPECT_TRUE(last_error_has("injected fault")) << gpucrypt_last_error();
    EXPECT_EQ(tally.cpu_bytes(), 0);
  };
  if (kind != Kind::keystream_ahead) for_each_fault(GPUCRYPT_GPU, true, is_error);
  const With strict({{"ROUTE", "gpu"}});
  for_each_fault(GPUCRYPT_ORDINARY, false, is_error);
}

TEST_P(EachFault, RetiresADeviceThatFailsItsKnownAnswer) {
  const With failing({{"FAULT", "corrupt:1"}, {"QUIET", "off"}});
  const Tally tally;
  testing::internal::CaptureStderr();
  EXPECT_TRUE(job.is_right(in));
  EXPECT_TRUE(job.is_right(in));
  // Only a process's first fault is worth a warning.
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_LE(std::count(printed.begin(), printed.end(), '\n'), 1);
  EXPECT_EQ(tally.gpu_bytes(), 0);
  EXPECT_EQ(tally.faults(), 1);
  EXPECT_EQ(gpucrypt_start(), GPUCRYPT_ERROR_DEVICE);
  EXPECT_TRUE(last_error_has("known-answer"));
}

std::string case_name(const testing::TestParamInfo<Case>& test) {
  const char* kinds[] = {"cbc", "ctr", "aead", "hash", "ahead"};
  return identifier(kinds[static_cast<int>(std::get<0>(test.param))] +
                    ("_" + std::get<1>(test.param)));
}

INSTANTIATE_TEST_SUITE_P(Guest, EachFault,
                         testing::Combine(testing::Values(Kind::chained_cipher,
                                                          Kind::counter_cipher, Kind::aead,
                                                          Kind::hash, Kind::keystream_ahead),
                                          testing::Values("zero-copy", "pinned", "pageable")),
                         case_name);

TEST(ResetDevice, IsRetiredWithoutTouchingItsMemory) {
  // The devices start afresh before and after, for the change of BUFFER_SIZE.
  const With settings{
      {"DEVICE", "emulated"}, {"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"BUFFER_SIZE", "96K"}};
  Random random("reset");
  const Keying keying = random_keying(random, "aes-128-ctr", true);
  const Data in = random.bytes(size_t{60} * 4096);
  const CipherHandle in_a_run = keyed(FrontEnd::provider, keying);
  const CipherHandle left_in_a_run = keyed(FrontEnd::provider, keying);
  void* pinned = nullptr;
  ASSERT_OK(gpucrypt_alloc(&pinned, 4096, GPUCRYPT_PINNED));
  const Tally tally;
  Data out;
  const auto go_on = [&](size_t end) {
    while (out.size() < end) out += update(in_a_run, part(in, out.size(), 4096));
  };
  for (int call = 0; call < 30; ++call) update(left_in_a_run, Data(4096));
  go_on(in.size() / 2);
  EXPECT_EQ(tally.gpu_bytes(), in.size());
  device::emulated::reset_devices();
  go_on(in.size());
  EXPECT_TRUE(same(out, expected(keying, in)));
  EXPECT_TRUE(same(crypt(FrontEnd::provider, keying, in), out));
  EXPECT_EQ(tally.gpu_bytes(), in.size());
  EXPECT_EQ(tally.faults(), 1);
  EXPECT_OK(gpucrypt_free(pinned));
}

TEST(ResetDevice, GivesOrdinaryMemoryInPlaceOfPinned) {
  const With settings{{"DEVICE", "emulated"}, {"BUFFER_SIZE", "96K"}};
  ASSERT_OK(gpucrypt_start());
  device::emulated::reset_devices();
  const Placed memory(GPUCRYPT_PINNED, Data(100));
  gpucrypt_place place = GPUCRYPT_GPU;
  ASSERT_OK(gpucrypt_locate(memory.data(), memory.size(), &place));
  EXPECT_EQ(place, GPUCRYPT_ORDINARY);
  EXPECT_EQ(gpucrypt_start(), GPUCRYPT_ERROR_DEVICE);
  EXPECT_TRUE(last_error_has("has reset"));
}

TEST(FailedContext, StaysFailedUntilItStartsANewMessage) {
  Random random("failed");
  const Keying keying = random_keying(random, "aes-128-ctr", true);
  const Data in = random.bytes(100);
  for (const FrontEnd front_end : our_front_ends()) {
    const CipherHandle context = keyed(front_end, keying);
    Data out(in.size());
    int written = 0;
    {
      const With failing({{"DEVICE", "emulated"}, {"FAULT", "partial:2"}});
      EXPECT_EQ(EVP_CipherUpdate(context.get(), out.data(), &written, in.data(), 100), 0);
      EXPECT_NE(openssl_errors().find("halfway"), std::string::npos);
    }
    EXPECT_EQ(EVP_CipherUpdate(copy_of(context).get(), out.data(), &written, in.data(), 100), 0);
    EXPECT_NE(openssl_errors().find("an earlier call failed"), std::string::npos);
    EVP_CipherInit_ex(context.get(), nullptr, nullptr, nullptr, keying.iv.data(), -1);
    EXPECT_TRUE(same(update(context, in), expected(keying, in)));
  }
}

}  // namespace
}  // namespace gpucrypt::test
