#include <unistd.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "src/runtime/devices/startup.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/statistics_json.h"
#include "src/transfer/grid.h"
#include "test/support/allocated.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

class Transfer : public testing::Test {
 protected:
  void run(size_t size, gpucrypt_place place = GPUCRYPT_ORDINARY, size_t offset = 0) {
    const Data in = random.bytes(size);
    const Data wanted = expected(keying, in);
    const Placed data(place, in, offset);
    const Tally tally;
    ASSERT_OK(one_shot(keying, data.data(), data.data(), size));
    EXPECT_TRUE(same(data.read(), wanted));
    EXPECT_EQ(tally.gpu_bytes(), size);
  }

  Random random{"transfer"};
  Keying keying = random_keying(random, "aes-128-cbc", false);
};

TEST_F(Transfer, ChainsChunksAcrossStagingThreads) {
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}, {"BUFFER_SIZE", "32K"}, {"THREADS", "4"}});
    run(on_real_gpu() ? 30 * mib : mib + 16);
    run(on_real_gpu() ? 30 * mib : 300 * kib, GPUCRYPT_PINNED);
  }
}

TEST_F(Transfer, HoldsPartOfPinnedMemoryAtATime) {
  const auto resources = start_devices();
  const transfer::SlotHandle slot = resources->slots.acquire(resources->devices.first_usable(), 0);
  const Placed memory(GPUCRYPT_PINNED, Data(128));
  uint8_t* const line = memory.data() + -reinterpret_cast<uintptr_t>(memory.data()) % 64;
  const auto threads_for = [&](size_t size, size_t step, Place out = Place::pinned,
                               size_t offset = 0) {
    slot->begin({.staged = false});
    slot->through({line, size, Place::pinned}, {line + offset, size, out});
    return threads_at_once(*slot, size, step);
  };
  const size_t sms = slot->gpu().properties().sms;
  EXPECT_EQ(threads_for(kib, 16), 64U);
  EXPECT_EQ(threads_for(16 * kib * sms, 16), 64 * sms);
  EXPECT_EQ(threads_for(16 * kib * sms, 64), 32 * sms);
  EXPECT_EQ(threads_for(gib, 16), 128 * sms);
  EXPECT_EQ(threads_for(gib, 16, Place::pinned, 3), 64 * sms);
  EXPECT_EQ(threads_for(gib, 16, Place::pinned, 16), 64 * sms);
  EXPECT_EQ(threads_for(gib, 16, Place::gpu), gib / 16);
}

TEST_F(Transfer, CutsLongChainsInPinnedMemoryUnlessAsynchronous) {
  const With settings({{"TRANSFER", "zero-copy"}});
  const Data in = random.bytes(for_each_sm(600 * kib));
  const Data wanted = expected(keying, in);
  for (const unsigned flags : {0U, GPUCRYPT_ASYNC}) {
    const Placed data(GPUCRYPT_PINNED, in);
    const gpucrypt_order order = {nullptr, flags};
    const Tally tally;
    ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size(), &order));
    ASSERT_OK(gpucrypt_synchronize(nullptr));
    EXPECT_TRUE(same(data.read(), wanted));
    EXPECT_EQ(tally.gpu_bytes(), in.size());
    // In place, each piece first saves its boundaries.
    EXPECT_EQ(tally.launches(), flags == 0 ? 4U : 2U);
  }
}

TEST_F(Transfer, UsesNoMoreMemoryForMoreInput) {
  const With settings(
      {{"DEVICE", "emulated"}, {"TRANSFER", "pinned"}, {"BUFFER_SIZE", "16K"}, {"THREADS", "1"}});
  run(100 * kib);
  const auto before = std::pair(allocated(Place::pinned), allocated(Place::gpu));
  run(mib);
  EXPECT_EQ(std::pair(allocated(Place::pinned), allocated(Place::gpu)), before);
}

TEST_F(Transfer, CountsTheBuffersThatItHolds) {
  const auto held_after = [this](const char* limit, size_t size) {
    const With settings({{"DEVICE", "emulated"}, {"MEMORY_LIMIT", limit}, {"THREADS", "1"}});
    run(size);
    const size_t held = transfer::arena_totals().host_bytes;
    EXPECT_EQ(held, allocated(Place::pinned));
    EXPECT_NE(statistics_json().find(text("\"buffer_bytes\":{}", held)), std::string::npos);
    return held;
  };
  EXPECT_GT(held_after("8M", 600 * kib), held_after("7M", 1024));
}

TEST_F(Transfer, DoesNotStagePinnedMemory) {
  const With settings({{"TRANSFER", "zero-copy"}, {"BUFFER_SIZE", "4K"}});
  keying = random_keying(random, "aes-128-ecb", true);
  const Tally tally;
  run(100 * kib, GPUCRYPT_PINNED);
  run(100 * kib, GPUCRYPT_PINNED, 3);
  EXPECT_EQ(tally.launches(), 2);
}

TEST_F(Transfer, LeavesLongMisalignedPinnedMemoryToTheCopyEngines) {
  const With settings({{"TRANSFER", "zero-copy"}, {"BUFFER_SIZE", "1M"}});
  keying = random_keying(random, "chacha20", true);
  const Tally tally;
  run(32 * mib, GPUCRYPT_PINNED, 3);
  EXPECT_EQ(tally.launches(), 32);
  const MemoryKinds misaligned = {.pinned = true, .misaligned_pinned = true};
  EXPECT_EQ(transfer::zero_copy_method().way_in(misaligned, mib), transfer::Path::plain_copy);
}

TEST_F(Transfer, StagesShortMisalignedMessages) {
  const MemoryKinds misaligned = {.pinned = true, .misaligned_pinned = true};
  EXPECT_TRUE(transfer::zero_copy_method().is_direct(misaligned, mib, 256));
  EXPECT_FALSE(transfer::zero_copy_method().is_direct(misaligned, mib, 4096));
  EXPECT_EQ(transfer::zero_copy_method().way_in(misaligned, 256), transfer::Path::mapped_slot);
}

TEST_F(Transfer, PinsNothingWhenPageable) {
  const With settings({{"DEVICE", "emulated"}, {"TRANSFER", "pageable"}});
  run(100 * kib);
  EXPECT_EQ(allocated(Place::pinned), 0);
}

TEST_F(Transfer, IsChosenWhenTheDeviceStarts) {
  const auto chosen = [this](const char* setting, const char* value) {
    const With settings({{"DEVICE", "emulated"}, {setting, value}});
    run(5008);
    return device_totals().transfer;
  };
  EXPECT_EQ(chosen("EMULATION", "blocking"), "zero-copy");
  EXPECT_EQ(chosen("EMULATION", "no-mapping"), "pinned");
  EXPECT_EQ(chosen("FAULT", "alloc:1"), "pageable");
}

TEST_F(Transfer, LaunchesTheVariantThatFitsTheSharedMemory) {
  const std::string path = text("{}gpucrypt-trace-{}", testing::TempDir(), getpid());
  {
    const With settings({{"EMULATION", "shared:64K"}, {"TRACE", path}});
    run(5008);
  }
  std::ostringstream trace;
  trace << std::ifstream(path).rdbuf();
  unlink(path.c_str());
  EXPECT_NE(trace.str().find("aes_cbc_decrypt_compact"), std::string::npos) << trace.str();
}

TEST_F(Transfer, IsTimedByEventsOnlyOnRequest) {
  for (const std::string method : transfer_methods) {
    const With settings({{"TRANSFER", method}});
    const DeviceTotals before = device_totals();
    run(64 * kib);
    EXPECT_EQ(device_totals().kernel_ms, before.kernel_ms);
    const With timed({{"VERBOSE", "on"}});
    run(64 * kib);
    const DeviceTotals after = device_totals();
    EXPECT_GT(after.kernel_ms, before.kernel_ms);
    EXPECT_EQ(after.upload_ms > before.upload_ms, method != "zero-copy");
    EXPECT_EQ(after.download_ms > before.download_ms, method != "zero-copy");
  }
}

TEST_F(Transfer, RefusesAPieceThatCannotFitTheMemoryLimit) {
  const With settings({{"MEMORY_LIMIT", "1M"}});
  Data data(2 * mib);
  const Tally tally;
  EXPECT_EQ(
      one_shot(random_keying(random, "aes-128-xts", true), data.data(), data.data(), data.size()),
      GPUCRYPT_ERROR_MEMORY);
  EXPECT_TRUE(last_error_has("MEMORY_LIMIT"));
  EXPECT_EQ(tally.faults(), 0);
  run(100 * kib);
}

TEST(BulkWrites, EqualPlainOnesAtAnyAlignment) {
  Random random("bulk");
  for (int round = 0; round < 50; ++round) {
    const size_t size = random.between(0, 60'000);
    const Data a = random.bytes(size + 1);
    const Data b = random.bytes(size + 2);
    const Placed out(GPUCRYPT_ORDINARY, Data(size), random.between(0, 64));
    copy_in_bulk(a.data() + 1, out.data(), size);
    Data wanted = part(a, 1, size);
    ASSERT_TRUE(same(out.read(), wanted));
    xor_in_bulk(a.data() + 1, b.data() + 2, out.data(), size);
    for (size_t i = 0; i < size; ++i) wanted[i] ^= b[i + 2];
    ASSERT_TRUE(same(out.read(), wanted));
  }
}

}  // namespace
}  // namespace gpucrypt::test
