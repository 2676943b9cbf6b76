// Batches of the C API.
#include <deque>
#include <functional>

#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

class AeadBatch : public AeadTest {
 protected:
  void add(const Sample& sample, const Layout& layout, bool is_forged = false) {
    if (!is_forged) to_seal_.emplace_back(sample, true, layout);
    to_open_.emplace_back(sample, false, layout);
    expected_verdicts_.push_back(is_forged ? 0 : 1);
  }

  void add_forged(Sample sample, const Layout& layout) {
    sample.tag.back() ^= 1;
    add(sample, layout, true);
  }

  // Seals and opens what was added, and forgets it.
  void run(gpucrypt_place verdict_place = GPUCRYPT_ORDINARY,
           const gpucrypt_order* order = nullptr) {
    const Placed verdicts(verdict_place, Data(to_open_.size(), 9));
    const bool refuses = order == nullptr &&
                         std::count(expected_verdicts_.begin(), expected_verdicts_.end(), 0) != 0;
    ASSERT_OK(gpucrypt_seal_batch(name.c_str(), items_of(to_seal_).data(), to_seal_.size(), order));
    ASSERT_EQ(gpucrypt_open_batch(name.c_str(), items_of(to_open_).data(), to_open_.size(),
                                  verdicts.data(), order),
              refuses ? GPUCRYPT_ERROR_AUTHENTICATION : GPUCRYPT_OK)
        << gpucrypt_last_error();
    if (order != nullptr) {
      ASSERT_OK(gpucrypt_synchronize(order->stream));
    }
    EXPECT_EQ(verdicts.read(), expected_verdicts_);
    for (const PlacedItem& placed : to_seal_) placed.expect_done();
    for (size_t i = 0; i < to_open_.size(); ++i) {
      expected_verdicts_[i] == 1 ? to_open_[i].expect_done() : to_open_[i].expect_cleared();
    }
    to_seal_.clear();
    to_open_.clear();
    expected_verdicts_.clear();
  }

  // Returns the bytes that sealing and opening come to.
  size_t add_uneven_items(const std::function<Layout()>& layout) {
    size_t total = 0;
    for (const size_t size : {0, 1, 16, 511, 512, 4096, 4097, 13000}) {
      add(varied_sample(name, random, size), layout());
      total += 2 * size;
    }
    add_forged(varied_sample(name, random, 9000), layout());
    return total + 9000;
  }

 private:
  static std::vector<gpucrypt_aead_item> items_of(const std::deque<PlacedItem>& placed) {
    std::vector<gpucrypt_aead_item> items;
    items.reserve(placed.size());
    for (const PlacedItem& one : placed) items.push_back(one.item());
    return items;
  }

  std::deque<PlacedItem> to_seal_;
  std::deque<PlacedItem> to_open_;
  Data expected_verdicts_;
};

TEST_P(AeadBatch, TakesUnevenItemsInOneLaunch) {
  const size_t total = add_uneven_items([] { return Layout{GPUCRYPT_GPU, GPUCRYPT_GPU}; });
  const Tally tally;
  run(GPUCRYPT_GPU);
  EXPECT_EQ(tally.launches(), 2U);
  EXPECT_EQ(tally.gpu_bytes(), total);
}

TEST_P(AeadBatch, TakesBuffersInAnyMixOfPlaces) {
  add_uneven_items([&] { return Layout::any(random); });
  run();
}

TEST_P(AeadBatch, RunsOnACardWithLittleSharedMemory) {
  const With settings{{"EMULATION", "shared:64K"}};
  const size_t total = add_uneven_items([] { return Layout{}; });
  const Tally tally;
  run();
  EXPECT_EQ(tally.gpu_bytes(), total);
}

TEST_P(AeadBatch, RunsOnTheCpu) {
  const With settings{{"ROUTE", "cpu"}};
  const size_t total = add_uneven_items([] { return Layout{}; });
  const Tally tally;
  run();
  EXPECT_EQ(tally.cpu_bytes(), total);
}

TEST_P(AeadBatch, MatchesThePublishedVectors) {
  const auto samples = published_samples(name);
  if (samples.empty()) GTEST_SKIP() << no_vectors_reason();
  for (const auto& [sample, is_forged] : samples) add(sample, {}, is_forged);
  run();
}

FOR_EVERY_AEAD(AeadBatch);

using AeadBatchMode = AeadBatch;

TEST_P(AeadBatchMode, EachTransferMethodStagesItemsOfAnySize) {
  for (const char* method : transfer_methods) {
    const With settings{{"TRANSFER", method}, {"BUFFER_SIZE", "64K"}, {"MEMORY_LIMIT", "4M"}};
    for (int i = 0; i < 12; ++i) {
      const size_t size = i % 5 == 0 ? 100000 : random.between(0, 20000);
      const Layout layout = {
          .in = places[i % 2], .aad_and_tag = places[i / 2 % 2], .in_place = i % 3 == 0};
      i == 5 || i == 7 ? add_forged(varied_sample(name, random, size), layout)
                       : add(varied_sample(name, random, size), layout);
    }
    const Tally tally;
    run();
    EXPECT_EQ(tally.cpu_bytes(), 0U);
  }
}

TEST_P(AeadBatchMode, TakesLikeItemsInGpuMemory) {
  for (const size_t aad_size : {0, 21}) {
    for (const gpucrypt_place keys : places) {
      const Layout layout = {GPUCRYPT_GPU, GPUCRYPT_GPU, GPUCRYPT_GPU, keys};
      for (const size_t size : {700, 5, 4099})
        add(plain_sample(name, random, size, aad_size), layout);
      add_forged(plain_sample(name, random, 33, aad_size), layout);
      run(GPUCRYPT_GPU);
    }
  }
}

TEST_P(AeadBatchMode, FoldsMorePiecesThanAWarpHasLanes) {
  add(plain_sample(name, random, 70 * 4096 + 5), Layout::all_in(GPUCRYPT_GPU));
  add(plain_sample(name, random, 3), Layout::all_in(GPUCRYPT_GPU));
  run();
}

TEST_P(AeadBatchMode, RunsAsynchronously) {
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  for (const gpucrypt_place place : {GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
    add_uneven_items([&] {
      return Layout{place, GPUCRYPT_GPU, place, places[random.between(0, 2)]};
    });
    run(place, &order);
  }
}

TEST_P(AeadBatchMode, TakesAnyNumberOfEmptyItems) {
  const With settings{{"BUFFER_SIZE", "64K"}, {"MEMORY_LIMIT", "1M"}};
  const Sample sample = plain_sample(name, random, 0, 0);
  constexpr size_t count = 1000;
  std::vector<Data> tags(count, Data(16));
  std::vector<gpucrypt_aead_item> items;
  items.reserve(count);
  for (Data& tag : tags) {
    items.push_back({sample.key.data(), 32, sample.nonce.data(), 12, nullptr, 0, nullptr, nullptr,
                     0, tag.data(), 16});
  }
  ASSERT_OK(gpucrypt_seal_batch(name.c_str(), items.data(), count, nullptr));
  EXPECT_TRUE(tags == std::vector(count, sample.tag));
  EXPECT_OK(gpucrypt_seal_batch(name.c_str(), nullptr, 0, nullptr));
}

// Each tag follows its ciphertext, as in a file of chunks.
TEST_P(AeadBatchMode, TakesItemsThatShareBuffers) {
  constexpr size_t count = 9;
  constexpr size_t size = 301;
  Data secrets;
  Data plaintext;
  Data sealed;
  for (size_t i = 0; i < count; ++i) {
    const Sample sample = plain_sample(name, random, size, 4);
    for (const auto& [all, part] : {std::pair{&secrets, &sample.key},
                                    {&secrets, &sample.nonce},
                                    {&secrets, &sample.aad},
                                    {&plaintext, &sample.plaintext},
                                    {&sealed, &sample.ciphertext},
                                    {&sealed, &sample.tag}}) {
      all->insert(all->end(), part->begin(), part->end());
    }
  }
  for (const gpucrypt_place place : places) {
    const Placed keys(place, secrets);
    const Placed in(place, plaintext);
    const Placed out(place, Data(sealed.size()));
    std::vector<gpucrypt_aead_item> items(count);
    for (size_t i = 0; i < count; ++i) {
      const uint8_t* key = keys.data() + 48 * i;
      uint8_t* to = out.data() + (size + 16) * i;
      items[i] = {key, 32,   key + 32,  12, key + 44, 4, in.data() + size * i,
                  to,  size, to + size, 16};
    }
    const auto status_with = [&](auto spoil) {
      std::vector<gpucrypt_aead_item> spoilt = items;
      spoil(spoilt.back());
      return gpucrypt_seal_batch(name.c_str(), spoilt.data(), count, nullptr);
    };
    EXPECT_EQ(status_with([](auto& item) { item.size += 1; }), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(status_with([](auto& item) { item.nonce = nullptr; }), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(status_with([&](auto& item) { item.out = items[count - 2].out; }),
              GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(status_with([](auto& item) { item.tag_size = 1; }), GPUCRYPT_ERROR_LENGTH);
    EXPECT_TRUE(same(out.read(), Data(sealed.size())));
    ASSERT_OK(gpucrypt_seal_batch(name.c_str(), items.data(), count, nullptr));
    EXPECT_TRUE(same(out.read(), sealed));
  }
}

TEST_P(AeadBatchMode, NamesABadItemAndTouchesNothing) {
  const Sample sample = plain_sample(name, random, 100);
  const PlacedItem first(sample, true, {});
  const PlacedItem second(sample, true, {});
  gpucrypt_aead_item items[] = {first.item(), second.item()};
  items[1].key_size = 5;
  EXPECT_EQ(gpucrypt_seal_batch(name.c_str(), items, 2, nullptr), GPUCRYPT_ERROR_KEY);
  EXPECT_TRUE(last_error_has("item 1"));
  items[1] = second.item();
  items[1].out = static_cast<uint8_t*>(items[0].out) + 99;
  EXPECT_EQ(gpucrypt_seal_batch(name.c_str(), items, 2, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_seal_batch(name.c_str(), items, GPUCRYPT_MAX_BATCH + 1, nullptr),
            GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(first.output(), Data(100, 0xee));
}

FOR_BOTH_MODES(AeadBatchMode);

}  // namespace
}  // namespace gpucrypt::test
