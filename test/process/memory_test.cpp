// Memory that the program has pinned or mapped in pieces.
#include <deque>

#include "src/device/emulated/backend.h"
#include "test/process/jobs.h"

namespace gpucrypt::test {
namespace {

using device::Location;
using device::emulated::Remapping;

constexpr size_t piece = 8 * kib;

class MemoryInPieces : public testing::Test {
 protected:
  static Location nth(Place place, const Placed& memory, size_t index) {
    return {place, 0, memory.data() + index * piece, piece, place == Place::gpu};
  }

  // Runs each kind of job from `from` to `to`.
  void expect_right(const uint8_t* from, uint8_t* to) {
    for (const Kind kind : {Kind::chained_cipher, Kind::counter_cipher, Kind::aead}) {
      const Job job{kind, random.bytes(48)};
      const Data expected = job.expected(in);
      Data extra;
      Data out(in.size());
      const Tally tally;
      ASSERT_OK(job.run(from, to, in.size(), extra));
      ASSERT_OK(gpucrypt_copy(to, out.data(), out.size(), nullptr));
      out.insert(out.end(), extra.begin(), extra.end());
      EXPECT_TRUE(same(out, expected));
      EXPECT_EQ(tally.gpu_bytes(), in.size());
    }
  }

  With settings{{"DEVICE", "emulated"}};
  Random random{"pieces"};
  Data in = random.bytes(3 * piece);
};

TEST_F(MemoryInPieces, PartlyPinnedRangesWorkWithEveryMethod) {
  for (const char* method : transfer_methods) {
    const With chosen({{"TRANSFER", method}});
    for (const std::vector<size_t>& pinned : {std::vector<size_t>{0}, {1}, {2}, {0, 1, 2}}) {
      const Placed host(GPUCRYPT_ORDINARY, in);
      const Placed on_gpu(GPUCRYPT_GPU, Data(in.size()));
      std::deque<Remapping> registrations;
      for (const size_t i : pinned)
        registrations.emplace_back(std::vector{nth(Place::pinned, host, i)});
      expect_right(host.data(), on_gpu.data());
      ASSERT_OK(gpucrypt_copy(host.data(), on_gpu.data(), in.size(), nullptr));
      expect_right(on_gpu.data(), host.data());
    }
  }
}

TEST_F(MemoryInPieces, PinnedMemoryWithAnotherDeviceAddressIsStaged) {
  const Placed host(GPUCRYPT_ORDINARY, in);
  const Remapping registration(
      {{.place = Place::pinned, .begin = host.data(), .size = in.size(), .host_only = true}});
  gpucrypt_place place = GPUCRYPT_GPU;
  ASSERT_OK(gpucrypt_locate(host.data(), in.size(), &place));
  EXPECT_EQ(place, GPUCRYPT_ORDINARY);
  expect_right(host.data(), Data(in.size()).data());
}

TEST_F(MemoryInPieces, AGpuRangeMaySpanAdjacentMappings) {
  const Placed on_gpu(GPUCRYPT_GPU, in);
  const Remapping mappings(
      {nth(Place::gpu, on_gpu, 0), nth(Place::gpu, on_gpu, 1), nth(Place::gpu, on_gpu, 2)});
  expect_right(on_gpu.data(), Data(in.size()).data());
  expect_right(in.data(), on_gpu.data());
}

TEST_F(MemoryInPieces, AGpuRangeWithAHoleIsRefusedBeforeAnyLaunch) {
  const Placed on_gpu(GPUCRYPT_GPU, in);
  const Remapping mappings({nth(Place::gpu, on_gpu, 0), nth(Place::gpu, on_gpu, 2)});
  const Tally tally;
  Data digest(32);
  EXPECT_EQ(gpucrypt_digest("blake3", on_gpu.data(), in.size(), digest.data(), 32, nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(last_error_has("passes the end of its GPU allocation by 16384"));
  EXPECT_EQ(tally.launches(), 0);
}

}  // namespace
}  // namespace gpucrypt::test
