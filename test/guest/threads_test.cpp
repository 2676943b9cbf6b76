// Many threads, several devices, and forks.
#include <atomic>
#include <thread>

#include "src/core/runtime.h"
#include "src/device/emulated/backend.h"
#include "test/guest/jobs.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

// A sanitizer's allocator stays locked in the child if another thread was inside it.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool allocator_survives_fork = false;
#else
constexpr bool allocator_survives_fork = true;
#endif

void on_threads(unsigned count, const std::function<void(unsigned)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

size_t allocated(Place place, int device = -1) {
  size_t total = 0;
  for (const auto& each : device::emulated::allocations()) {
    if (each.place == place && (device < 0 || each.device == device)) total += each.size;
  }
  return total;
}

TEST(Threads, SixtyFourWithTheirOwnKeysAllFinishInsideTheMemoryLimit) {
  const With settings({{"MEMORY_LIMIT", "2M"}, {"BUFFER_SIZE", "16K"}, {"TRANSFER", "pinned"}});
  const Tally tally;
  std::atomic<size_t> total{0};
  on_threads(64, [&](unsigned number) {
    Random random(std::to_string(number));
    for (int round = 0; round < 2; ++round) {
      const Job job{kinds_that_openssl_has[random.between(0, 3)], random.bytes(48)};
      const Data in = random.bytes(16 * random.between(1, 3000));
      EXPECT_TRUE(job.is_right(in)) << "thread " << number;
      total += in.size();
      EXPECT_LE(allocated(Place::pinned), 2 * mib);
      // Constant tables come on top.
      EXPECT_LE(allocated(Place::gpu), 2 * mib + 64 * kib);
    }
  });
  EXPECT_EQ(tally.gpu_bytes(), total);
}

TEST(Threads, InterleaveTwoContextsEachThroughEveryDoor) {
  const Tally tally;
  on_threads(16, [](unsigned number) {
    Random random(std::to_string(number));
    const Door door = our_doors()[number % our_doors().size()];
    std::vector<std::pair<CipherHandle, CipherHandle>> pairs;
    for (const char* name : {"aes-128-ctr", "camellia-128-ecb"}) {
      const Keying keying = random_keying(random, name, true);
      pairs.emplace_back(keyed(door, keying), keyed(Door::openssl, keying));
    }
    for (size_t call = 0; call < 8; ++call) {
      const Data in = random.bytes(1024);
      EXPECT_TRUE(same(update(pairs[call % 2].first, in), update(pairs[call % 2].second, in)));
    }
  });
  EXPECT_EQ(tally.gpu_bytes(), 16 * 8 * 1024);
}

TEST(Threads, SurviveTheDevicesRestartingUnderThem) {
  const With settings({{"DEVICE", "emulated"}, {"BUFFER_SIZE", "4K"}});
  on_threads(4, [](unsigned number) {
    Random random(std::to_string(number));
    for (int round = 0; round < 8; ++round) {
      EXPECT_OK(gpucrypt_set("BUFFER_SIZE", std::to_string(random.between(8, 12)).c_str()));
      const Job job{kinds_that_openssl_has[number], random.bytes(48)};
      EXPECT_TRUE(job.is_right(random.bytes(40'000)));
    }
  });
}

TEST(Threads, FinishTheirCallWhenCancelled) {
  const With settings({{"THREADS", "4"}, {"BUFFER_SIZE", "64K"}});
  static Data data(mib, 1);
  static gpucrypt_status status = GPUCRYPT_ERROR_STATE;
  const auto cancelled_caller = [](void*) -> void* {
    pthread_cancel(pthread_self());
    const uint8_t key[16] = {};
    status = gpucrypt_crypt("aes-128-ctr", GPUCRYPT_ENCRYPT, key, 16, key, 16, data.data(),
                            data.data(), data.size(), nullptr);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, nullptr, cancelled_caller, nullptr), 0);
  pthread_join(thread, nullptr);
  EXPECT_EQ(status, GPUCRYPT_OK);
}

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

class SeveralDevices : public testing::Test {
 protected:
  With settings{{"DEVICE", "emulated:3"}, {"TRANSFER", "pinned"}, {"BUFFER_SIZE", "8K"}};
  Random random{"devices"};
  Job job{Kind::chained_cipher, random.bytes(48)};
  Data in = random.bytes(200'000);
};

TEST_F(SeveralDevices, ShareALargeCall) {
  // Threads that come late find nothing left, so a device may need several calls to get its turn.
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(job.is_right(in));
  for (int device = 0; device < 3; ++device) EXPECT_GT(allocated(Place::gpu, device), 64 * kib);
}

TEST_F(SeveralDevices, TakeSmallCallsInTurn) {
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(job.is_right(part(in, 0, 64)));
  for (int device = 0; device < 3; ++device) EXPECT_GT(allocated(Place::gpu, device), 64 * kib);
}

TEST_F(SeveralDevices, WorkOnGpuMemoryWhereItIs) {
  const auto fleet = start_devices();
  const device::GpuMemory<uint8_t> there(fleet->gpu_at(2).device(), in.size());
  Data extra;
  Data out(in.size());
  ASSERT_OK(gpucrypt_copy(in.data(), there.data(), in.size(), nullptr));
  ASSERT_OK(job.run(there.data(), there.data(), in.size(), extra));
  ASSERT_OK(gpucrypt_copy(there.data(), out.data(), in.size(), nullptr));
  EXPECT_TRUE(same(out, job.expected(in)));
  EXPECT_EQ(allocated(Place::gpu, 0) + allocated(Place::gpu, 1), 0);
  const Placed elsewhere(GPUCRYPT_GPU, in);
  EXPECT_EQ(job.run(there.data(), elsewhere.data(), in.size(), extra), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(last_error_has("two devices"));
}

TEST_F(SeveralDevices, GoOnWhenOneFails) {
  const With failing({{"FAULT", "partial:5"}, {"ROUTE", "auto"}, {"THRESHOLD", "0"}});
  const Tally first;
  EXPECT_TRUE(job.is_right(in));
  EXPECT_EQ(first.faults(), 1);
  EXPECT_GT(first.gpu_bytes(), in.size() / 2);
  const Tally later;
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(job.is_right(in));
  EXPECT_EQ(later.gpu_bytes(), 3 * in.size());
}

TEST(Fork, LetsChildrenAndGrandchildrenGoOnWithInheritedContexts) {
  Random random("fork");
  const Data in = random.bytes(4001);
  std::vector<std::pair<CipherHandle, CipherHandle>> pairs;
  for (const Door door : our_doors()) {
    for (const char* name : {"aes-256-ctr", "aes-256-cbc", "chacha20-poly1305"}) {
      const Keying keying = random_keying(random, name, false);
      pairs.emplace_back(keyed(door, keying), keyed(Door::openssl, keying));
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
    while (!stop && allocator_survives_fork)
      EXPECT_OK(job.run(in.data(), out.data(), in.size(), tag));
  });
  if (!allocator_survives_fork) busy.join();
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
