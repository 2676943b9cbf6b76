// Nothing of a message stays in the pooled buffers.
#include "src/device/emulated/backend.h"
#include "test/guest/jobs.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

// Slots are larger than any constant table, and are all zeros when clean.
void expect_clean_slots() {
  size_t slots = 0;
  for (const auto& allocation : device::emulated::allocations()) {
    if (allocation.size < 128 * kib) continue;
    Data contents(allocation.size);
    ASSERT_OK(gpucrypt_copy(allocation.begin, contents.data(), contents.size(), nullptr));
    EXPECT_TRUE(same(contents, Data(contents.size())));
    ++slots;
  }
  EXPECT_GT(slots, 0);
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
    crypt(Door::provider, random_keying(random, name, true), in);
  expect_clean_slots();
  const Placed data(GPUCRYPT_GPU, in);
  const gpucrypt_aead_item item{in.data(),   32,   in.data(),          12, nullptr, 0, data.data(),
                                data.data(), 1000, data.data() + 1000, 16};
  gpucrypt_aead_item items[] = {item, item};
  items[1].in = items[1].out = data.data() + 2000;
  items[1].tag = data.data() + 3000;
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  ASSERT_OK(gpucrypt_seal_batch("chacha20-poly1305", items, 2, &order));
  ASSERT_OK(gpucrypt_synchronize(nullptr));
  expect_clean_slots();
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
