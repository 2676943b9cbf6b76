// Many CBC messages in one call.
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

gpucrypt_status encrypt(const Keying& keying, const std::vector<gpucrypt_cbc_item>& items) {
  return gpucrypt_cbc_encrypt_batch(keying.name.c_str(), keying.key.data(), keying.key.size(),
                                    items.data(), items.size(), nullptr);
}

TEST(CbcBatch, EncryptsUnevenMessagesForEveryCipher) {
  Random random("cbc batch");
  for (const std::string& name : names_of_kind(GPUCRYPT_KIND_CIPHER)) {
    if (!has_mode(name, {"cbc"})) continue;
    Keying keying = random_keying(random, name, true);
    const size_t block = algorithm(name).block_size;
    const Data in = random.bytes(70 * 20 * block);
    const Data ivs = random.bytes(70 * block);
    const gpucrypt_place place = places[random.between(0, 2)];
    const Placed data(place, in, random.between(0, 3));
    std::vector<gpucrypt_cbc_item> items;
    Data wanted;
    for (size_t i = 0; i < 70; ++i) {
      const size_t size = block * random.between(0, 20);
      uint8_t* first = data.data() + wanted.size();
      items.push_back({&ivs[i * block], first, first, size});
      keying.iv = part(ivs, i * block, block);
      wanted += expected(keying, part(in, wanted.size(), size));
    }
    const Tally tally;
    ASSERT_OK(encrypt(keying, items));
    ASSERT_TRUE(same(part(data.read(), 0, wanted.size()), wanted)) << name << " in " << place;
    EXPECT_EQ(tally.gpu_bytes(), wanted.size());
    EXPECT_EQ(tally.launches(), 1);
  }
}

TEST(CbcBatch, TakesIvsInAnyPlaceAndNamesABadItem) {
  Random random("cbc batch places");
  constexpr size_t count = 12;
  constexpr size_t size = 48;
  Keying keying = random_keying(random, "aes-128-cbc", true);
  const Data plaintext = random.bytes(count * size);
  const Data ivs = random.bytes(count * 16);
  const Placed iv_copies[] = {
      {GPUCRYPT_ORDINARY, ivs}, {GPUCRYPT_PINNED, ivs}, {GPUCRYPT_GPU, ivs}};
  for (const gpucrypt_place place : places) {
    const Placed in(place, plaintext);
    const Placed out(GPUCRYPT_GPU, Data(plaintext.size()));
    std::vector<gpucrypt_cbc_item> items(count);
    Data wanted;
    for (size_t i = 0; i < count; ++i) {
      items[i] = {iv_copies[i / 3 % 3].data() + 16 * i, in.data() + size * i, out.data() + size * i,
                  size};
      keying.iv = part(ivs, 16 * i, 16);
      wanted += expected(keying, part(plaintext, size * i, size));
    }
    const auto status_with = [&](auto change) {
      std::vector<gpucrypt_cbc_item> changed = items;
      change(changed[10]);
      return encrypt(keying, changed);
    };
    EXPECT_EQ(status_with([](auto& item) { item.size = 40; }), GPUCRYPT_ERROR_LENGTH);
    EXPECT_EQ(status_with([](auto& item) { item.iv = nullptr; }), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(status_with([&](auto& item) { item.in = out.data() + size * 10 - 1; }),
              GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_TRUE(last_error_has("item 10"));
    EXPECT_TRUE(same(out.read(), Data(plaintext.size())));
    ASSERT_OK(status_with([](auto& /*item*/) {}));
    EXPECT_TRUE(same(out.read(), wanted));
  }
}

TEST(CbcBatch, RefusesToWriteOverAnotherItem) {
  Random random("cbc batch overlap");
  const Keying keying = random_keying(random, "aes-128-cbc", true);
  const Data before = random.bytes(400);
  Data memory = before;
  uint8_t* at = memory.data();
  const gpucrypt_cbc_item first = {at, at + 32, at + 64, 32};
  const gpucrypt_cbc_item second = {at, at + 32, at + 200, 32};
  for (const auto& [third, words] :
       {std::pair<gpucrypt_cbc_item, const char*>{{at, at, at + 95, 16}, "the output of item 0"},
        {{at, at + 64, at + 300, 16}, "the input of item 2"},
        {{at + 80, at, at + 300, 16}, "the IV of item 2"}}) {
    EXPECT_EQ(encrypt(keying, {first, second, third}), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_TRUE(last_error_has(words)) << gpucrypt_last_error();
  }
  EXPECT_TRUE(same(memory, before));
}

TEST(CbcBatch, TakesEachIvFromTheEndOfItsOwnOutput) {
  Random random("cbc batch chained");
  Keying keying = random_keying(random, "aes-128-cbc", true);
  const Data in = random.bytes(48);
  const Data before = random.bytes(3 * in.size());
  for (const gpucrypt_place place : places) {
    const Placed out(place, before);
    std::vector<gpucrypt_cbc_item> items;
    Data wanted;
    for (size_t at = 0; at < before.size(); at += in.size()) {
      items.push_back({out.data() + at + 32, in.data(), out.data() + at, in.size()});
      keying.iv = part(before, at + 32, 16);
      wanted += expected(keying, in);
    }
    ASSERT_OK(encrypt(keying, items));
    EXPECT_TRUE(same(out.read(), wanted));
  }
}

TEST(CbcBatch, RunsAnItemThatNoSlotCouldHoldAlone) {
  Random random("cbc batch long");
  const With settings({{"MEMORY_LIMIT", "1M"}});
  const Keying keying = random_keying(random, "aes-128-cbc", true);
  const Data in = random.bytes(2 << 20);
  Data wanted = expected(keying, part(in, 0, 64));
  wanted += expected(keying, in);
  for (const gpucrypt_place place : places) {
    const Placed out(place, Data(wanted.size()));
    const Tally tally;
    ASSERT_OK(encrypt(keying, {{keying.iv.data(), in.data(), out.data(), 64},
                               {keying.iv.data(), in.data(), out.data() + 64, in.size()}}));
    EXPECT_TRUE(same(out.read(), wanted));
    EXPECT_EQ(tally.gpu_bytes(), 64);
    EXPECT_EQ(tally.cpu_bytes("serial"), in.size());
  }
}

}  // namespace
}  // namespace gpucrypt::test
