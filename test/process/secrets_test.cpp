// Nothing of a message stays in the pooled buffers.
#include "src/device/emulated/backend.h"
#include "src/runtime/devices/startup.h"
#include "test/process/jobs.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

// The device knows nothing of slots in ordinary memory, so these are borrowed from the pool.
std::vector<Data> read_host_sides() {
  const auto resources = current_resources();
  std::array<transfer::SlotHandle, 8> more_than_were_used;
  std::vector<Data> sides;
  for (transfer::SlotHandle& slot : more_than_were_used) {
    slot = resources->slots.acquire(resources->devices.first_usable(), 0);
    slot->begin({.counted = false});
    const uint8_t* host = slot->result<uint8_t>(slot->capacity()).host;
    sides.emplace_back(host, host + slot->capacity());
  }
  return sides;
}

// Slots are larger than any constant table.
std::vector<Data> read_slots() {
  std::vector<Data> slots;
  for (const auto& allocation : device::emulated::allocations()) {
    if (allocation.size < 128 * kib) continue;
    Data& contents = slots.emplace_back(allocation.size);
    EXPECT_OK(gpucrypt_copy(allocation.begin, contents.data(), contents.size(), nullptr));
  }
  EXPECT_FALSE(slots.empty());
  if (current_resources()->devices.first_usable().method().slot_place() == Place::ordinary) {
    for (Data& side : read_host_sides()) slots.push_back(std::move(side));
  }
  return slots;
}

void expect_clean_slots() {
  for (const Data& slot : read_slots()) EXPECT_TRUE(same(slot, Data(slot.size())));
}

class Secrets : public testing::TestWithParam<const char*> {
 protected:
  With settings{{"DEVICE", "emulated"}, {"TRANSFER", GetParam()}, {"BUFFER_SIZE", "16K"}};
  Random random{"secrets"};
  Data in = random.bytes(60'000);
};

TEST_P(Secrets, AreWipedAfterEveryKindOfCall) {
  for (const Kind kind : {Kind::chained_cipher, Kind::counter_cipher, Kind::aead, Kind::hash,
                          Kind::keystream_ahead}) {
    for (const gpucrypt_place place : places) {
      EXPECT_TRUE((Job{kind, random.bytes(48)}).is_right(in, place));
      expect_clean_slots();
    }
  }
}

TEST_P(Secrets, IncludeKeyedTablesTweaksAndTheKeysOfAnAsynchronousBatch) {
  for (const char* name : {"bf-ecb", "aes-128-xts"})
    crypt(FrontEnd::provider, random_keying(random, name, true), in);
  expect_clean_slots();
  const Placed data(GPUCRYPT_GPU, in);
  const gpucrypt_aead_item item{in.data(),   32,   in.data(),          12, nullptr, 0, data.data(),
                                data.data(), 1000, data.data() + 1000, 16};
  gpucrypt_aead_item items[] = {item, item};
  items[1].in = items[1].out = data.data() + 2000;
  items[1].tag = data.data() + 3000;
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  ASSERT_OK(gpucrypt_seal_batch("chacha20-poly1305", items, 2, &order));
  // A batch leaves its list of addresses behind, so the slots are searched for its key and data.
  const auto secrets_found = [&] {
    size_t found = 0;
    for (const Data& slot : read_slots()) {
      for (size_t at = 0; at < 3000; at += 8)
        found += memmem(slot.data(), slot.size(), &in[at], 8) != nullptr ? 1 : 0;
    }
    return found;
  };
  ASSERT_OK(gpucrypt_synchronize(nullptr));
  EXPECT_EQ(secrets_found(), 0);
}

TEST_P(Secrets, AreWipedAfterAFault) {
  const With failing({{"FAULT", "partial:3"}, {"DEVICE", "emulated:2"}});
  Data extra;
  const Job job{Kind::chained_cipher, random.bytes(48)};
  EXPECT_EQ(job.run(in.data(), in.data(), in.size(), extra), GPUCRYPT_ERROR_DEVICE);
  for (const auto& allocation : device::emulated::allocations()) {
    if (allocation.place != Place::pinned) continue;
    EXPECT_TRUE(
        same({allocation.begin, allocation.begin + allocation.size}, Data(allocation.size)));
  }
}

INSTANTIATE_TEST_SUITE_P(Guest, Secrets, testing::ValuesIn(transfer_methods),
                         [](const auto& test) { return identifier(test.param); });

}  // namespace
}  // namespace gpucrypt::test
