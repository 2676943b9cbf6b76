// The router's choices. Those by cost are asked for without running anything, so that no timing
// can change them.
#include "src/runtime/routing/router.h"

#include <thread>

#include "src/runtime/devices/startup.h"
#include "src/runtime/routing/cost_model.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

class Router : public testing::Test {
 protected:
  static Call call(const char* name, size_t size, Place place = Place::ordinary) {
    return {*find_algorithm(name),
            size,
            {.ordinary = place == Place::ordinary, .pinned = place == Place::pinned}};
  }

  void run(const char* name, size_t size) {
    const Keying keying = random_keying(random, name, true);
    const Data in = random.bytes(size);
    EXPECT_TRUE(same(crypt(FrontEnd::provider, keying, in), crypt(FrontEnd::openssl, keying, in)));
  }

  // A new buffer size gives devices that have not started.
  With settings{{"ROUTE", "auto"}, {"THREADS", "8"}, {"BUFFER_SIZE", "1000K"}};
  Random random{"router"};
};

TEST_F(Router, KeepsSmallAndSerialWorkOnTheCpuAndStartsNothing) {
  const Tally tally;
  run("aes-128-ecb", 16384);
  run("camellia-128-cbc", 65536);
  EXPECT_EQ(tally.cpu_bytes("small"), 16384);
  EXPECT_EQ(tally.cpu_bytes("serial"), 65536);
  EXPECT_EQ(device_state(), DeviceState::idle);
}

TEST_F(Router, PicksByAlgorithmSizeAndPlace) {
  ASSERT_OK(gpucrypt_start());
  EXPECT_TRUE(Route(call("des-ede3-ecb", 4 * kib)).on_gpu());
  EXPECT_FALSE(Route(call("des-ede3-ecb", 64)).on_gpu());
  EXPECT_TRUE(Route(call("aes-192-ecb", 128 * kib)).stays_here());
  EXPECT_TRUE(Route(call("aes-192-ecb", mib, Place::pinned)).on_gpu());
  const Route shared(call("aes-192-ecb", 256 * mib));
  EXPECT_FALSE(shared.on_gpu() || shared.stays_here());
}

TEST_F(Router, StartsInTheBackgroundOnceTheCpuHasLostAStartUp) {
  size_t bytes = 0;
  for (; device_state() == DeviceState::idle && bytes < gib; bytes += 4 * kib) {
    ASSERT_FALSE(Route(call("sm4-ecb", 4 * kib)).on_gpu());
  }
  EXPECT_GT(bytes, 16 * mib);
  EXPECT_LT(bytes, 48 * mib);
  while (device_state() == DeviceState::starting) std::this_thread::yield();
  EXPECT_TRUE(Route(call("sm4-ecb", 4 * kib)).on_gpu());
}

TEST_F(Router, WaitsForTheDeviceForACallThatIsWorthAStartUp) {
  EXPECT_TRUE(Route(call("seed-ecb", gib)).on_gpu());
}

TEST_F(Router, LeavesARouteThatProvesSlowAndTriesItAgainLater) {
  ASSERT_OK(gpucrypt_start());
  const Call probe = call("aria-192-ecb", 8 * kib);
  auto& correction = cost::Correction::of(probe, 2);
  correction.observe(1000);
  EXPECT_TRUE(Route(probe).on_gpu()) << "one slow call is no trend";
  correction.observe(20);
  EXPECT_FALSE(Route(probe).on_gpu());
  int calls = 0;
  while (calls < 10000 && !Route(probe).on_gpu()) ++calls;
  EXPECT_GT(calls, 20);
  EXPECT_LT(calls, 100);
}

TEST_F(Router, GivesTheCallingThreadAnotherTry) {
  ASSERT_OK(gpucrypt_start());
  const Call probe = call("aes-192-ecb", 200 * kib);
  ASSERT_TRUE(Route(probe).stays_here());
  for (int slow_call = 0; slow_call < 2; ++slow_call) cost::Correction::of(probe, 0).observe(20);
  int calls = 0;
  while (calls < 10000 && !Route(probe).stays_here()) ++calls;
  EXPECT_GT(calls, 20);
  EXPECT_LT(calls, 100);
}

TEST_F(Router, ComesBackToARouteThatIsSlowOnlyWhileItIsCold) {
  ASSERT_OK(gpucrypt_start());
  const Call probe = call("aes-192-gcm", 512 * kib);
  ASSERT_TRUE(Route(probe).stays_here());
  auto& here = cost::Correction::of(probe, 0);
  for (int slow_call = 0; slow_call < 2; ++slow_call) here.observe(8);
  int calls_elsewhere = 0;
  bool is_warm = false;
  for (int calls = 0; calls < 1000; ++calls) {
    const bool stays = Route(probe).stays_here();
    if (stays) here.observe(is_warm ? 1 : 8);
    is_warm = stays;
    calls_elsewhere += stays ? 0 : 1;
  }
  EXPECT_GT(calls_elsewhere, 0);
  EXPECT_LT(calls_elsewhere, 50);
}

TEST_F(Router, SpendsLittleOnRetryingARouteThatStaysSlow) {
  ASSERT_OK(gpucrypt_start());
  const std::pair<const char*, double> cases[] = {
      {"camellia-128-ecb", 8}, {"camellia-192-ecb", 50}, {"camellia-256-ecb", 500}};
  for (const auto& [name, slowdown] : cases) {
    const Call probe = call(name, 8 * kib);
    const double on_cpu = cost::on_one_core(probe);
    constexpr int calls = 50000;
    int tries = 0;
    for (int done = 0; done < calls; ++done) {
      if (!Route(probe).on_gpu()) continue;
      cost::Correction::of(probe, 2).observe(slowdown);
      ++tries;
    }
    EXPECT_GT(tries, 4) << name;
    EXPECT_LT(tries * (slowdown * cost::on_gpu(probe, 8) - on_cpu), 0.03 * calls * on_cpu) << name;
  }
}

TEST_F(Router, LearnsNothingFromCallsThatAllocate) {
  const Tally tally;
  for (const char* size : {"1001K", "1002K", "1003K"}) {
    const With new_slots({{"BUFFER_SIZE", size}});
    ASSERT_OK(gpucrypt_start());
    run("aria-256-ecb", 64 * kib);
  }
  EXPECT_EQ(tally.gpu_bytes(), 192 * kib);
  EXPECT_EQ(cost::Correction::of(call("aria-256-ecb", 64 * kib), 2).factor(), 1);
}

TEST_F(Router, ObeysThresholds) {
  const With threshold({{"THRESHOLD", "aes-128-ecb:1K, 1G"}});
  const Tally tally;
  run("aes-128-ecb", 1008);
  run("aes-128-ecb", 1024);
  run("sm4-ecb", 65536);
  EXPECT_EQ(tally.gpu_bytes(), 1024);
  EXPECT_EQ(tally.cpu_bytes("small"), 1008 + 65536);
}

TEST_F(Router, SharesLargeCallsAmongThreadsUnlessTheRouteIsCpu) {
  const Tally tally;
  run("aes-256-ecb", 32 * mib + 16);
  EXPECT_EQ(tally.cpu_bytes("threads"), 32 * mib + 16);
  const With forced({{"ROUTE", "cpu"}});
  run("aes-256-ctr", 8 * mib);
  EXPECT_EQ(tally.cpu_bytes("disabled"), 8 * mib);
  EXPECT_EQ(device_state(), DeviceState::idle);
}

TEST_F(Router, UsesTheCpuWhenTheDeviceIsMissing) {
  const With missing({{"DEVICE", "63"}, {"THRESHOLD", "0"}});
  const Tally tally;
  run("aes-128-ctr", 5000);
  EXPECT_EQ(tally.cpu_bytes("no_device"), 5000);
  EXPECT_EQ(gpucrypt_start(), GPUCRYPT_ERROR_NO_DEVICE);
}

}  // namespace
}  // namespace gpucrypt::test
