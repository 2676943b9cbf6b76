// Many threads in one process.
#include <atomic>
#include <cstring>
#include <thread>

#include "test/process/jobs.h"
#include "test/support/allocated.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

void on_threads(unsigned count, const std::function<void(unsigned)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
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

TEST(Threads, InterleaveTwoContextsEachThroughEveryFrontEnd) {
  const Tally tally;
  on_threads(16, [](unsigned number) {
    Random random(std::to_string(number));
    const FrontEnd front_end = our_front_ends()[number % our_front_ends().size()];
    std::vector<std::pair<CipherHandle, CipherHandle>> pairs;
    for (const char* name : {"aes-128-ctr", "camellia-128-ecb"}) {
      const Keying keying = random_keying(random, name, true);
      pairs.emplace_back(keyed(front_end, keying), keyed(FrontEnd::openssl, keying));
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

TEST(Threads, AreNotCancelledInsideTheirReader) {
  static gpucrypt_status status = GPUCRYPT_ERROR_STATE;
  const auto cancelled_caller = [](void* context) -> void* {
    const auto read_zeros = [](void* /*source*/, uint64_t /*offset*/, void* buffer, size_t size) {
      pthread_testcancel();  // as pread() does
      std::memset(buffer, 0, size);
      return 0;
    };
    pthread_cancel(pthread_self());
    status = gpucrypt_hash_read(static_cast<gpucrypt_hash*>(context), read_zeros, nullptr, 100);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    return nullptr;
  };
  gpucrypt_hash* context = nullptr;
  ASSERT_OK(gpucrypt_hash_new(&context, "blake3"));
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, nullptr, cancelled_caller, context), 0);
  pthread_join(thread, nullptr);
  EXPECT_EQ(status, GPUCRYPT_OK);
  gpucrypt_hash_free(context);
}

}  // namespace
}  // namespace gpucrypt::test
