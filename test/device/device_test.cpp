// The device layer: the same on a real GPU, and then what only the emulated one can show.
#include <thread>

#include "kernels/utility/utility.h"
#include "src/device/emulated/backend.h"
#include "src/runtime/devices/startup.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {
namespace {

using namespace device;

constexpr size_t size = 5000;

void launch_copy(Stream& stream, const void* from, void* to) {
  const kernels::Span span{static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to), size, 0};
  stream.launch({kernels::copy_span, 2, &span, {span.out, size}});
}

// One stream uploads, and another copies with a kernel and downloads.
Data relay(Device& device, const Data& in, bool wait_between, bool wait_at_end = true) {
  const PinnedMemory<uint8_t> host(device, 2 * size);
  const GpuMemory<uint8_t> gpu(device, 2 * size);
  std::copy(in.begin(), in.end(), host.data());
  const auto first = device.make_stream();
  const auto second = device.make_stream();
  const PooledEvent uploaded = device.take_event(EventKind::plain);
  first->copy(gpu.data(), host.data(), size);
  first->record(*uploaded);
  if (wait_between) second->wait_for(*uploaded);
  launch_copy(*second, gpu.data(), gpu.data() + size);
  second->copy(host.data() + size, gpu.data() + size, size);
  if (wait_at_end) second->synchronize();
  return {host.data() + size, host.data() + 2 * size};
}

std::shared_ptr<Device> emulate(const emulated::Options& options) {
  return emulated::make_backend(options)->open(0);
}

const Data sample = Random("device").bytes(size);

TEST(Device, OrdersStreamsByEvents) {
  EXPECT_TRUE(same(relay(start_devices()->devices.first_usable().device(), sample, true), sample));
}

TEST(Device, ReusesEventsAndTimesWork) {
  const auto resources = start_devices();
  Device& device = resources->devices.first_usable().device();
  const Event* returned = device.take_event(EventKind::timed).get();
  const PooledEvent before = device.take_event(EventKind::timed);
  const PooledEvent after = device.take_event(EventKind::timed);
  EXPECT_EQ(before.get(), returned);
  const GpuMemory<uint8_t> memory(device, size);
  const auto stream = device.make_stream();
  stream->record(*before);
  stream->zero(memory.data(), size);
  launch_copy(*stream, memory.data(), memory.data());
  stream->record(*after);
  after->wait();
  EXPECT_TRUE(before->is_done());
  EXPECT_GT(after->milliseconds_since(*before), 0);
}

TEST(Device, UploadsAConstantTableOnceForAllStreams) {
  const auto resources = start_devices();
  Device& device = resources->devices.first_usable().device();
  std::array<const void*, 4> addresses{};
  std::vector<std::thread> users;
  users.reserve(addresses.size());
  for (const void*& address : addresses) {
    users.emplace_back([&device, &address] {
      const auto stream = device.make_stream();
      address = device.constants({sample.data(), size}, *stream);
      Data read(size);
      stream->copy(read.data(), address, size);
      stream->synchronize();
      EXPECT_TRUE(same(read, sample));
    });
  }
  for (std::thread& user : users) user.join();
  EXPECT_EQ(std::count(addresses.begin(), addresses.end(), addresses[0]), 4);
}

TEST(Emulated, ShowsAMissingWaitWhenReordering) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    const auto device = emulate({.reorder_seed = seed});
    EXPECT_TRUE(same(relay(*device, sample, true), sample));
    EXPECT_FALSE(same(relay(*device, sample, false), sample)) << "between streams";
    EXPECT_FALSE(same(relay(*device, sample, true, false), sample)) << "on the host";
  }
}

TEST(Emulated, NeedsNoWaitWhenBlocking) {
  EXPECT_TRUE(same(relay(*emulate({.blocking = true}), sample, false, false), sample));
}

TEST(Emulated, FailsTheOperationThatItIsToldTo) {
  using emulated::FaultKind;
  for (const FaultKind kind : {FaultKind::alloc, FaultKind::copy, FaultKind::launch,
                               FaultKind::wait, FaultKind::partial}) {
    const auto device = emulate({.fault = kind, .fault_at = 1});
    EXPECT_THROW(relay(*device, sample, true), Fault);
    EXPECT_TRUE(same(relay(*device, sample, true), sample));
  }
  const auto device = emulate({.fault = FaultKind::corrupt, .fault_at = 2});
  EXPECT_TRUE(same(relay(*device, sample, true), sample));
  EXPECT_FALSE(same(relay(*device, sample, true), sample));
}

TEST(Emulated, RefusesACopyPastItsAllocation) {
  const auto device = emulate({});
  const GpuMemory<uint8_t> memory(*device, size - 1);
  EXPECT_THROW(device->make_stream()->copy(memory.data(), sample.data(), size), Fault);
}

TEST(EmulatedDeathTest, KeepsHostCodeOutOfGpuMemory) {
  const auto device = emulate({});
  const GpuMemory<uint8_t> memory(*device, size);
  EXPECT_DEATH(*static_cast<volatile uint8_t*>(memory.data()) = 1, "");
}

TEST(Emulated, TracesEachOperation) {
  static std::string trace;
  trace_streams([](const std::string& line) { trace += line.substr(line.find(": ") + 2) + "; "; });
  relay(*emulate({}), sample, true);
  trace_streams(nullptr);
  EXPECT_EQ(trace,
            "copy 5000 bytes; record event; wait for event; launch copy_span, 2 x 512; "
            "copy 5000 bytes; synchronize; ");
}

}  // namespace
}  // namespace gpucrypt::test
