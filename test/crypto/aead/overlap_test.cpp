// A batch never writes over its own buffers.
#include <algorithm>

#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

constexpr const char* aead = "chacha20-poly1305";

using Items = std::vector<gpucrypt_aead_item>;

struct Range {
  const void* data;
  size_t size;
};

std::array<Range, 6> ranges_of(const gpucrypt_aead_item& item) {
  return {{{item.out, item.size},
           {item.tag, item.tag_size},
           {item.in, item.in == item.out ? 0 : item.size},
           {item.key, item.key_size},
           {item.nonce, item.nonce_size},
           {item.aad, item.aad_size}}};
}

bool overlap(const Range& a, const Range& b) {
  const auto* first = static_cast<const uint8_t*>(a.data);
  const auto* second = static_cast<const uint8_t*>(b.data);
  return std::max(first, second) < std::min(first + a.size, second + b.size);
}

// By comparing all pairs.
bool writes_over_itself(const Items& items, bool sealing) {
  std::vector<Range> all;
  for (const gpucrypt_aead_item& item : items) {
    for (const Range& range : ranges_of(item)) all.push_back(range);
  }
  for (size_t written = 0; written < all.size(); ++written) {
    if (written % 6 > (sealing ? 1 : 0)) continue;
    for (size_t other = 0; other < all.size(); ++other) {
      if (other != written && overlap(all[written], all[other])) return true;
    }
  }
  return false;
}

// Each kind of buffer goes to one of a few zones, where it takes turns with the others there.
Items lay_out(Random& random, Data& memory) {
  constexpr size_t zones = 4;
  std::array<size_t, zones> used{};
  std::array<size_t, 6> zone_of{};
  for (size_t& zone : zone_of) zone = random.between(0, zones - 1);
  const auto take = [&](size_t kind, size_t size) {
    const size_t zone = zone_of[kind];
    return &memory[100 + zone * memory.size() / zones + (used[zone] += size) - size];
  };
  const unsigned in_place = 50 * random.between(0, 2);
  Items items(random.chance(5) ? 140 : random.between(1, 6));
  for (gpucrypt_aead_item& item : items) {
    const size_t size = random.chance(20) ? 0 : random.between(1, 20);
    const size_t aad_size = random.between(0, 2);
    uint8_t* out = take(0, size);
    const uint8_t* in = random.chance(in_place) ? out : take(1, size);
    item = {take(2, 32), 32,   take(3, 12), 12, take(4, aad_size), aad_size, in,
            out,         size, take(5, 16), 16};
  }
  if (random.chance(30)) std::swap(items.front(), items[random.between(0, items.size() - 1)]);
  return items;
}

// Moves one buffer to around an edge of another.
void disturb(Random& random, Items& items) {
  const auto any_item = [&]() -> auto& { return items[random.between(0, items.size() - 1)]; };
  const Range near = ranges_of(any_item())[random.between(0, 5)];
  gpucrypt_aead_item& item = any_item();
  const size_t kind = random.between(0, 5);
  const size_t size = kind == 2 ? item.size : ranges_of(item)[kind].size;
  auto* to = static_cast<uint8_t*>(const_cast<void*>(near.data));
  to += random.chance(50) ? near.size : -std::min<ptrdiff_t>(size, 32);
  to += static_cast<ptrdiff_t>(random.between(0, 2)) - 1;
  if (kind < 2) {
    (kind == 0 ? item.out : item.tag) = to;
  } else {
    *std::array{&item.in, &item.key, &item.nonce, &item.aad}[kind - 2] = to;
  }
}

TEST(Overlap, IsRefusedExactlyWhenAWrittenBufferMeetsAnother) {
  Random random("overlap");
  const With settings{{"ROUTE", "cpu"}};
  Data memory(80'000);
  unsigned refusals = 0;
  constexpr unsigned rounds = 3000;
  for (unsigned round = 0; round < rounds; ++round) {
    Items items = lay_out(random, memory);
    if (random.chance(80)) disturb(random, items);
    const bool sealing = random.chance(50);
    const gpucrypt_status status =
        sealing ? gpucrypt_seal_batch(aead, items.data(), items.size(), nullptr)
                : gpucrypt_open_batch(aead, items.data(), items.size(), nullptr, nullptr);
    const bool refused = status == GPUCRYPT_ERROR_ARGUMENT && last_error_has("overlaps");
    ASSERT_TRUE(refused || status == (sealing ? GPUCRYPT_OK : GPUCRYPT_ERROR_AUTHENTICATION))
        << gpucrypt_last_error();
    ASSERT_EQ(refused, writes_over_itself(items, sealing)) << "round " << round;
    refusals += refused ? 1 : 0;
  }
  EXPECT_GT(refusals, rounds / 5);
  EXPECT_LT(refusals, rounds * 4 / 5);
}

// One message in ordinary memory is checked apart from batches.
TEST(Overlap, IsRefusedInOneMessageAsInABatch) {
  Random random("overlap of one");
  const With settings{{"ROUTE", "cpu"}};
  Data memory(80'000);
  for (unsigned round = 0; round < 3000; ++round) {
    Items items = {lay_out(random, memory).front()};
    if (random.chance(80)) disturb(random, items);
    const bool sealing = random.chance(50);
    const gpucrypt_status status = sealing ? gpucrypt_seal(aead, items.data(), nullptr)
                                           : gpucrypt_open(aead, items.data(), nullptr, nullptr);
    ASSERT_EQ(status == GPUCRYPT_ERROR_ARGUMENT, writes_over_itself(items, sealing)) << round;
  }
  gpucrypt_aead_item item = {memory.data(), 32, memory.data(), 12, nullptr, 0, &memory[50],
                             &memory[50],   8,  nullptr,       16};
  item.tag = reinterpret_cast<uint8_t*>(&item);
  EXPECT_EQ(gpucrypt_seal(aead, &item, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_STREQ(gpucrypt_last_error(), "the tag overlaps the batch's array");
}

TEST(Overlap, NamesBothItemsBeforeAnyLaunch) {
  const Data secret(32);
  const Placed memory(GPUCRYPT_GPU, Data(400));
  Items items;
  for (uint8_t* at = memory.data(); items.size() < 4; at += 100)
    items.push_back({secret.data(), 32, secret.data(), 12, nullptr, 0, at, at, 84, at + 84, 16});
  const Tally tally;
  EXPECT_EQ(gpucrypt_open_batch(aead, items.data(), 4, memory.data() + 396, nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_STREQ(gpucrypt_last_error(), "item 3: the tag overlaps the verdicts");
  EXPECT_EQ(gpucrypt_open_batch(aead, items.data(), 4,
                                reinterpret_cast<uint8_t*>(&items[3].tag_size), nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_STREQ(gpucrypt_last_error(), "the batch's array overlaps the verdicts");
  items[3].tag = memory.data() + 68;
  EXPECT_EQ(gpucrypt_seal_batch(aead, items.data(), 4, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_STREQ(gpucrypt_last_error(), "item 0: the output overlaps the tag of item 3");
  items[3].tag = &items[1];
  EXPECT_EQ(gpucrypt_seal_batch(aead, items.data(), 4, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_STREQ(gpucrypt_last_error(), "item 3: the tag overlaps the batch's array");
  EXPECT_EQ(tally.launches(), 0U);
}

}  // namespace
}  // namespace gpucrypt::test
