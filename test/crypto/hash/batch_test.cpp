// Many messages in one call, and what becomes of hashes when the device fails.
#include <numeric>

#include "test/crypto/hash/reference.h"

namespace gpucrypt::test {
namespace {

enum class Form { messages, rows, hmacs };
constexpr Form forms[] = {Form::messages, Form::rows, Form::hmacs};

// Messages back to back, and the calls that hash them.
class Table {
 public:
  Table(std::string hash, const std::vector<size_t>& lengths, Random& random, size_t key_size = 20)
      : hash_(std::move(hash)), key_(random.bytes(key_size)), offsets_{random.between(0, 20)} {
    for (const size_t length : lengths) offsets_.push_back(offsets_.back() + length);
    data_ = random.bytes(offsets_.back());
    for (size_t i = 0; i < count(); ++i) {
      const Data message = part(data_, offsets_[i], lengths[i]);
      digests_ += expected_digest(hash_, message);
      if (!is_shake(hash_)) macs_ += expected_hmac(hash_, key_, message);
    }
  }

  size_t count() const { return offsets_.size() - 1; }
  size_t total() const { return offsets_.back() - offsets_.front(); }

  // Messages take turns among the places.
  testing::AssertionResult check(Form form,
                                 const std::vector<gpucrypt_place>& from = {GPUCRYPT_ORDINARY},
                                 gpucrypt_place to = GPUCRYPT_ORDINARY, unsigned flags = 0) const {
    std::vector<std::unique_ptr<Placed>> copies;
    copies.reserve(from.size());
    for (const gpucrypt_place place : from)
      copies.push_back(std::make_unique<Placed>(place, data_));
    std::vector<gpucrypt_message> messages(count());
    for (size_t i = 0; i < count(); ++i) {
      messages[i] = {copies[i % from.size()]->data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
    }
    std::vector<uint64_t> offsets = offsets_;
    const Placed out(to, Data(digests_.size()), count() % 2);
    const gpucrypt_order async = {nullptr, flags};
    const gpucrypt_order* order = flags != 0 ? &async : nullptr;
    const char* name = hash_.c_str();
    const gpucrypt_status status =
        form == Form::messages
            ? gpucrypt_digest_batch(name, messages.data(), count(), out.data(), order)
        : form == Form::rows ? gpucrypt_digest_rows(name, copies[0]->data(), offsets.data(),
                                                    count(), out.data(), order)
                             : gpucrypt_hmac_batch(name, key_.data(), key_.size(), messages.data(),
                                                   count(), out.data(), order);
    if (status != GPUCRYPT_OK) return testing::AssertionFailure() << gpucrypt_last_error();
    // The call has its own copy of these.
    messages.assign(count(), {});
    offsets.assign(offsets.size(), 0);
    if (order != nullptr) {
      EXPECT_OK(gpucrypt_synchronize(nullptr));
    }
    return same(out.read(), form == Form::hmacs ? macs_ : digests_)
           << " in form " << static_cast<int>(form);
  }

 private:
  std::string hash_;
  Data key_;
  std::vector<uint64_t> offsets_;
  Data data_;
  Data digests_;
  Data macs_;
};

std::vector<size_t> uneven(Random& random, size_t count, size_t longest) {
  std::vector<size_t> lengths(count);
  for (size_t& length : lengths) length = random.chance(10) ? 0 : random.between(0, longest);
  return lengths;
}

class Batch : public EachHash {
 protected:
  const std::vector<Form> own_forms{std::begin(forms), std::end(forms) - (is_shake(hash) ? 1 : 0)};
};
FOR_EACH_HASH(Batch);

TEST_P(Batch, EveryShortLengthInOneLaunch) {
  std::vector<size_t> lengths(300);
  std::iota(lengths.begin(), lengths.end(), 0);
  lengths.insert(lengths.end(), {959, 960, 961, 1024, 1025, 1984, 2048, 3072, 4097, 7105, 8192});
  const Table table(hash, lengths, random);
  for (const Form form : own_forms) {
    const Tally tally;
    EXPECT_TRUE(table.check(form, {GPUCRYPT_GPU}));
    EXPECT_EQ(tally.launches(), 1U);
    EXPECT_EQ(tally.gpu_bytes(), table.total());
    const With settings({{"ROUTE", "cpu"}});
    EXPECT_TRUE(table.check(form));
    EXPECT_EQ(tally.cpu_bytes(), table.total());
  }
}

TEST_P(Batch, AnyPlacesAndTransferMethod) {
  const Table tables[] = {{hash, uneven(random, 37, 300), random},
                          {hash, std::vector<size_t>(34, 77), random}};
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}});
    for (const Table& table : tables) {
      for (const Form form : own_forms) {
        const Tally tally;
        for (const gpucrypt_place from : places) {
          EXPECT_TRUE(table.check(form, {from}, places[random.between(0, 2)])) << method << from;
        }
        EXPECT_TRUE(table.check(form, {std::begin(places), std::end(places)})) << method;
        EXPECT_EQ(tally.gpu_bytes(), 4 * table.total());
      }
    }
  }
}

TEST_P(Batch, OneOddMessageAmongEvenOnesIsNoticed) {
  constexpr size_t count = 19;
  for (size_t odd = 0; odd < count; ++odd) {
    std::vector<size_t> lengths(count, 9);
    lengths[odd] = 8;
    EXPECT_TRUE(Table(hash, lengths, random).check(Form::messages, {GPUCRYPT_GPU})) << odd;
  }
}

TEST_P(Batch, AsynchronousCallKeepsNoArrayOfTheCallers) {
  const Table table(hash, uneven(random, 50, 500), random);
  for (const Form form : own_forms) {
    EXPECT_TRUE(table.check(form, {GPUCRYPT_GPU}, GPUCRYPT_GPU, GPUCRYPT_ASYNC));
    EXPECT_TRUE(table.check(form, {GPUCRYPT_PINNED}, GPUCRYPT_PINNED, GPUCRYPT_ASYNC));
    EXPECT_TRUE(table.check(form, {GPUCRYPT_GPU}, GPUCRYPT_ORDINARY, GPUCRYPT_ASYNC));
  }
}

TEST_P(Batch, HmacTakesKeysOfAnySizeButNotShake) {
  if (is_shake(hash)) {
    EXPECT_FALSE(Table(hash, {200}, random).check(Form::hmacs));
    EXPECT_TRUE(last_error_has("HMAC is not defined for " + hash));
    return;
  }
  const size_t block = gpucrypt_algorithm_named(name)->block_size;
  for (const size_t key_size : {size_t{0}, block - 1, block, block + 1, size_t{2000}}) {
    EXPECT_TRUE(Table(hash, {0, 1, 200}, random, key_size).check(Form::hmacs)) << key_size;
  }
}

TEST_P(Batch, EmptyMessagesAndEmptyBatches) {
  for (const Form form : own_forms) {
    EXPECT_TRUE(Table(hash, {}, random).check(form));
    EXPECT_TRUE(Table(hash, {0}, random).check(form));
    EXPECT_TRUE(Table(hash, {0, 0, 0}, random).check(form, {GPUCRYPT_GPU}, GPUCRYPT_GPU));
  }
  const gpucrypt_message null[] = {{nullptr, 0}, {nullptr, 0}};
  Data out(2 * size);
  ASSERT_OK(gpucrypt_digest_batch(name, null, 2, out.data(), nullptr));
  EXPECT_TRUE(same(part(out, size, size), expected_digest(hash, {})));
  EXPECT_OK(gpucrypt_digest_rows(name, nullptr, nullptr, 0, nullptr, nullptr));
}

TEST(Batch, FlowsThroughManySlotsOnSeveralThreads) {
  Random random("slots");
  const With settings({{"BUFFER_SIZE", "64K"}, {"THREADS", "3"}});
  const Table tables[] = {{"sha256", uneven(random, 300, 6000), random},
                          {"sha512", uneven(random, 3000, 3), random},
                          {"sha1", std::vector<size_t>(201, 4096), random}};
  for (const Table& table : tables) {
    for (const Form form : forms) {
      const Tally tally;
      EXPECT_TRUE(table.check(form));
      EXPECT_GT(tally.launches(), 1U);
      EXPECT_EQ(tally.gpu_bytes(), table.total());
    }
  }
}

TEST(Batch, LongRowsAmongShortOnes) {
  Random random("long");
  const With small_slots({{"BUFFER_SIZE", "64K"}});
  for (const std::string hash : {"sha256", "blake3"}) {
    const size_t longest = hash == "blake3" ? mib + 1 : 100 * kib;
    const Table table(hash, {5, longest, 0, 3000, 20 * kib, 70}, random);
    for (const char* route : {"gpu", "auto"}) {
      const With settings({{"ROUTE", route}});
      for (const Form form : forms) {
        EXPECT_TRUE(table.check(form)) << hash << route;
        EXPECT_TRUE(table.check(form, {GPUCRYPT_GPU}, GPUCRYPT_GPU, GPUCRYPT_ASYNC))
            << hash << route;
      }
    }
  }
}

TEST(Batch, LongBlake3RowsSideBySide) {
  Random random("streams");
  const Table table("blake3",
                    {300 * kib, 5, 90 * kib, 513 * kib, 0, 256 * kib, 70 * kib, 257 * kib}, random);
  const With settings({{"ROUTE", "gpu"}});
  for (const char* method : transfer_methods) {
    const With transfer({{"TRANSFER", method}});
    const Tally tally;
    for (const gpucrypt_place to : places) {
      EXPECT_TRUE(
          table.check(Form::rows, {GPUCRYPT_GPU}, to, to == GPUCRYPT_GPU ? GPUCRYPT_ASYNC : 0))
          << method << to;
    }
    EXPECT_EQ(tally.gpu_bytes(), 3 * table.total());
    // The short rows' launch, one for each long row, and another for each of more than a tile.
    EXPECT_EQ(tally.launches(), 3 * (1U + 6 + 3));
  }
  EXPECT_TRUE(table.check(Form::messages, {GPUCRYPT_GPU, GPUCRYPT_PINNED, GPUCRYPT_GPU},
                          GPUCRYPT_PINNED, GPUCRYPT_ASYNC));
}

TEST(Batch, OneLongRowDoesNotHoldUpAGpuThread) {
  Random random("alone");
  const With settings({{"ROUTE", "auto"}});
  const Tally tally;
  EXPECT_TRUE(Table("sha256", {100, mib, 200}, random).check(Form::rows, {GPUCRYPT_GPU}));
  EXPECT_EQ(tally.gpu_bytes(), 300U);
  EXPECT_EQ(tally.cpu_bytes("serial"), mib);
}

TEST(Batch, Blake3RowFillsItsThreadsStack) {
  Random random("deep");
  const Table table("blake3", {mib - 64, mib - 2000}, random);
  const Tally tally;
  EXPECT_TRUE(table.check(Form::hmacs, {GPUCRYPT_GPU}, GPUCRYPT_GPU, GPUCRYPT_ASYNC));
  EXPECT_EQ(tally.launches(), 1U);
}

TEST(Batch, BadArgumentsAreRefusedBeforeAnyLaunch) {
  Data in(100);
  Data out(64);
  const Placed on_gpu(GPUCRYPT_GPU, in);
  const Tally tally;
  const auto batch = [&](gpucrypt_message first, gpucrypt_message second) {
    const gpucrypt_message messages[] = {first, second};
    return gpucrypt_digest_batch("sha256", messages, 2, out.data(), nullptr);
  };
  const auto rows = [&](const void* base, std::vector<uint64_t> offsets) {
    return gpucrypt_digest_rows("sha256", base, offsets.data(), 2, out.data(), nullptr);
  };
  const gpucrypt_message good = {on_gpu.data(), 10};
  for (const gpucrypt_message bad : {gpucrypt_message{nullptr, 1},
                                     {on_gpu.data() + 10, 64 * mib},
                                     {on_gpu.data() + 10, SIZE_MAX}}) {
    EXPECT_EQ(batch(good, bad), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_TRUE(last_error_has("item 1")) << gpucrypt_last_error();
  }
  EXPECT_EQ(batch({on_gpu.data(), 64 * mib}, {on_gpu.data() + 64 * mib, 64 * mib}),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(batch(good, {out.data() + 63, 1}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(last_error_has("overlaps"));
  std::vector<uint64_t> reused(8);
  EXPECT_EQ(gpucrypt_digest_rows("sha256", in.data(), reused.data(), 2, reused.data(), nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(last_error_has("the batch's array"));
  EXPECT_EQ(rows(in.data(), {0, 20, 10}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(last_error_has("row 1"));
  EXPECT_EQ(rows(in.data(), {20, 10, 0}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(rows(nullptr, {5, 10, 20}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(rows(on_gpu.data(), {0, 10, 64 * mib}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(rows(on_gpu.data(), {0, 10, UINT64_MAX}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_digest_batch("sha256", nullptr, 1, out.data(), nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_digest_batch("sha256", &good, 1, nullptr, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_digest_batch("sha256", &good, GPUCRYPT_MAX_BATCH + 1, out.data(), nullptr),
            GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(gpucrypt_hmac_batch("sha256", nullptr, 4, &good, 1, out.data(), nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(tally.launches(), 0U);
}

// Fails each operation of a kind in turn, until the call has no more of them.
template <class Call>
void fail_in_turn(const std::string& kind, Call call) {
  for (unsigned nth = 1;; ++nth) {
    const With settings({{"FAULT", kind + ":" + std::to_string(nth)}});
    const Tally tally;
    ASSERT_TRUE(call()) << kind << ":" << nth;
    if (tally.faults() == 0) {
      EXPECT_GT(tally.gpu_bytes(), 0U);
      return;
    }
    EXPECT_GT(tally.cpu_bytes("fault"), 0U) << kind << ":" << nth;
    // Only the check at a kernel's first use can tell a wrong result.
    if (kind == "corrupt") return;
  }
}

class Faults : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Hashes, Faults,
                         testing::Values("alloc", "copy", "launch", "partial", "wait", "corrupt"),
                         [](const auto& test) { return test.param; });

TEST_P(Faults, CpuFinishesTheCallOnAuto) {
  if (on_real_gpu()) GTEST_SKIP() << "faults are injected into the emulated device only";
  Random random("faults");
  const Table table("sha256", uneven(random, 70, 2500), random);
  const Data message = random.bytes(256 * kib + 100);
  const Data expected = expected_digest("blake3", message);
  for (const char* method : transfer_methods) {
    const With settings(
        {{"ROUTE", "auto"}, {"THRESHOLD", "0"}, {"BUFFER_SIZE", "64K"}, {"TRANSFER", method}});
    fail_in_turn(GetParam(), [&] { return table.check(Form::hmacs); });
    fail_in_turn(GetParam(), [&] { return same(digest_in("blake3", message), expected); });
  }
}

}  // namespace
}  // namespace gpucrypt::test
