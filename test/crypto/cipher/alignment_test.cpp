// Kernels that use misaligned memory where it lies, at every offset.
#include "test/support/ciphers.h"
#include "test/support/offsets.h"

namespace gpucrypt::test {
namespace {

// The input, and the output that a call leaves, with the device having done the work.
template <class Call>
void expect_at_every_offset(const Data& in, const Data& wanted, const Call& call) {
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  for (const Offsets& offsets : offsets_to_try()) {
    const Placed source(offsets.place, in, offsets.in);
    const Placed target(offsets.place, Data(in.size()), offsets.out);
    const Placed& out = offsets.in == offsets.out ? source : target;
    const Tally tally;
    ASSERT_OK(call(source.data(), out.data(), &order));
    ASSERT_OK(gpucrypt_synchronize(nullptr));
    ASSERT_TRUE(same(out.read(), wanted)) << "from " << offsets.in << " to " << offsets.out;
    EXPECT_EQ(tally.gpu_bytes(), in.size());
  }
}

TEST(Misaligned, OneMessageOfEachMode) {
  Random random("misaligned messages");
  for (const char* name :
       {"aes-128-ctr", "aes-128-ecb", "aes-128-cbc", "aes-128-cfb", "bf-cbc", "chacha20"}) {
    SCOPED_TRACE(name);
    // The first ends with a whole row of units, which leaves nothing to read after it.
    for (const size_t size : {4096, 5008}) {
      const Keying keying = random_keying(random, name, false);
      const Data in = random.bytes(on_real_gpu() ? size + (4 << 20) : size);
      expect_at_every_offset(in, expected(keying, in), [&](auto* from, auto* to, auto* order) {
        return one_shot(keying, from, to, in.size(), order);
      });
    }
  }
}

TEST(Misaligned, XtsSectors) {
  Random random("misaligned sectors");
  for (const size_t sector_size : {512, 1043}) {
    const Keying keying = random_keying(random, "aes-128-xts", true);
    const Data in = random.bytes(3 * sector_size);
    const Data wanted = expected_sectors(keying, 5, sector_size, in);
    expect_at_every_offset(in, wanted, [&](auto* from, auto* to, auto* order) {
      return gpucrypt_xts_sectors("aes-128-xts", GPUCRYPT_ENCRYPT, keying.key.data(), 32, 5,
                                  sector_size, from, to, in.size(), order);
    });
  }
}

TEST(Misaligned, CbcBatch) {
  Random random("misaligned cbc");
  const Keying keying = random_keying(random, "aes-128-cbc", true);
  const Data in = random.bytes(16 + 96);
  Data wanted = expected(keying, part(in, 0, 16));
  wanted += expected(keying, part(in, 16, 96));
  expect_at_every_offset(in, wanted, [&](auto* from, auto* to, auto* order) {
    const gpucrypt_cbc_item items[] = {{keying.iv.data(), from, to, 16},
                                       {keying.iv.data(), from + 16, to + 16, 96}};
    return gpucrypt_cbc_encrypt_batch("aes-128-cbc", keying.key.data(), 16, items, 2, order);
  });
}

}  // namespace
}  // namespace gpucrypt::test
