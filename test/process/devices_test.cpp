// Several devices at once, and devices that will not start.
#include <unistd.h>

#include "src/runtime/devices/startup.h"
#include "src/runtime/report/monitor.h"
#include "test/process/jobs.h"
#include "test/support/allocated.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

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
  const auto resources = start_devices();
  const device::GpuMemory<uint8_t> there(resources->devices.gpu_at(2).device(), in.size());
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

TEST_F(SeveralDevices, AllocateWhereTheyAreTold) {
  ASSERT_OK(gpucrypt_start());
  const size_t before = allocated(Place::gpu, 2);
  void* memory = nullptr;
  ASSERT_OK(gpucrypt_alloc_on(&memory, 12345, 2));
  EXPECT_EQ(allocated(Place::gpu, 2), before + 12345);
  EXPECT_OK(gpucrypt_free(memory));
  EXPECT_EQ(gpucrypt_alloc_on(&memory, 1, -1), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_alloc_on(&memory, 1, 3), GPUCRYPT_ERROR_NO_DEVICE);
  EXPECT_TRUE(last_error_has("no device 3"));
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

// DEVICE cannot list emulated devices, so these tests make the device set that a list would.
transfer::DeviceSetConfig choosing_among_three(std::vector<int> listed) {
  return {.make_backend = [] { return device::emulated::make_backend({.devices = 3}); },
          .inspector = device::emulated::inspector(),
          .devices = std::move(listed)};
}

std::vector<int> indexes_of(const std::vector<transfer::Gpu*>& gpus) {
  std::vector<int> indexes;
  indexes.reserve(gpus.size());
  for (const transfer::Gpu* gpu : gpus) indexes.push_back(gpu->properties().index);
  return indexes;
}

TEST(ChosenDevices, AListTakesTurnsAndOpensNoOther) {
  transfer::DeviceSet devices(choosing_among_three({2, 0}), monitor());
  EXPECT_EQ(indexes_of(devices.usable()), (std::vector{2, 0}));
  EXPECT_EQ(indexes_of(devices.usable()), (std::vector{0, 2}));
  EXPECT_THROW(devices.gpu_at(1), Error);
  EXPECT_EQ(indexes_of(devices.opened()), (std::vector{0, 2}));
}

TEST(ChosenDevices, WithNoListHostDataGoesWhereGpuMemoryHasBeen) {
  transfer::DeviceSet devices(choosing_among_three({}), monitor());
  devices.gpu_at(1);
  EXPECT_EQ(indexes_of(devices.usable()), std::vector{1});
  EXPECT_EQ(indexes_of(devices.opened()), std::vector{1});
}

TEST(ChosenDevices, HostDataGoesToEachThreadsCurrentDevice) {
  transfer::DeviceSet devices(choosing_among_three({}), monitor());
  for (const int current : {2, 1}) {
    std::thread([&] {
      device::emulated::set_current_device(current);
      EXPECT_EQ(devices.state(), transfer::DeviceSet::State::idle);
      EXPECT_EQ(indexes_of(devices.usable()), std::vector{current});
    }).join();
  }
  EXPECT_EQ(indexes_of(devices.usable()), std::vector{2});
  EXPECT_EQ(indexes_of(devices.opened()), (std::vector{1, 2}));
}

class FullAtStartUp : public SeveralDevices {
 protected:
  With full{{"DEVICE", "emulated"}, {"FAULT", "start:1"}, {"ROUTE", "auto"}, {"THRESHOLD", "0"}};
};

TEST_F(FullAtStartUp, IsTriedAgainAfterAWhile) {
  const Tally tally;
  EXPECT_TRUE(job.is_right(in));
  EXPECT_EQ(tally.cpu_bytes("no_device"), in.size());
  while (device_state() == DeviceState::absent) usleep(10'000);
  EXPECT_TRUE(job.is_right(in));
  EXPECT_EQ(tally.gpu_bytes(), in.size());
}

TEST_F(FullAtStartUp, IsTriedAgainAtOnceWhenAsked) {
  EXPECT_EQ(gpucrypt_start(), GPUCRYPT_ERROR_NO_DEVICE);
  EXPECT_OK(gpucrypt_start());
}

TEST(AsynchronousFailure, IsReportedOnceToItsOwnStreamAfterAChangeOfSettings) {
  const With failing({{"DEVICE", "emulated"}, {"FAULT", "partial:2"}});
  const Placed data(GPUCRYPT_GPU, Data(4096, 1));
  device::Device& device = start_devices()->devices.first_usable().device();
  const auto guilty = device.make_stream();
  const auto innocent = device.make_stream();
  const gpucrypt_order order{guilty->handle(), GPUCRYPT_ASYNC};
  ASSERT_OK(gpucrypt_probe(data.data(), data.data(), data.size(), &order));
  const With changed({{"FAULT", "none"}});
  ASSERT_OK(gpucrypt_start());
  EXPECT_OK(gpucrypt_synchronize(innocent->handle()));
  EXPECT_OK(gpucrypt_synchronize(nullptr));
  EXPECT_EQ(gpucrypt_synchronize(guilty->handle()), GPUCRYPT_ERROR_DEVICE);
  EXPECT_TRUE(last_error_has("an asynchronous call failed"));
  EXPECT_OK(gpucrypt_synchronize(guilty->handle()));
}

}  // namespace
}  // namespace gpucrypt::test
