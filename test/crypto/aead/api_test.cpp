// One message through the C API, whole or in pieces.
#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

using Stream = std::unique_ptr<gpucrypt_aead, void (*)(gpucrypt_aead*)>;

Stream start_stream(const Sample& sample, bool sealing) {
  gpucrypt_aead* made = nullptr;
  EXPECT_OK(gpucrypt_aead_new(&made, sample.name.c_str(),
                              sealing ? GPUCRYPT_ENCRYPT : GPUCRYPT_DECRYPT, sample.key.data(),
                              sample.key.size(), sample.nonce.data(), sample.nonce.size()));
  return {made, gpucrypt_aead_free};
}

class Api : public AeadTest {
 protected:
  static void run_both_ways(const Sample& sample, const Layout& layout) {
    for (const bool sealing : {true, false}) {
      const PlacedItem placed(sample, sealing, layout);
      ASSERT_OK(run_item(placed, sealing));
      placed.expect_done();
    }
  }

  void stream(const Sample& sample, bool sealing) {
    const Stream context = start_stream(sample, sealing);
    const auto placed = [&](const Data& all, size_t from, size_t size) {
      return Placed(places[random.between(0, 2)], Data(&all[from], &all[from] + size),
                    random.between(0, 1) * from % 16);
    };
    size_t done = 0;
    for (const size_t size : random.pieces(sample.aad.size())) {
      ASSERT_OK(
          gpucrypt_aead_aad(context.get(), placed(sample.aad, done, size).data(), size, nullptr));
      done += size;
    }
    Data result;
    for (const size_t size : random.pieces(sample.plaintext.size())) {
      const Placed in = placed(sample.in(sealing), result.size(), size);
      const Placed out = placed(sample.in(sealing), result.size(), size);
      ASSERT_OK(gpucrypt_aead_update(context.get(), in.data(), out.data(), size, nullptr));
      for (const uint8_t byte : out.read()) result.push_back(byte);
    }
    EXPECT_TRUE(same(result, sample.out(sealing)));
    const Placed tag(places[random.between(0, 2)], sealing ? Data(sample.tag.size()) : sample.tag);
    ASSERT_OK(gpucrypt_aead_final(context.get(), tag.data(), tag.size()));
    EXPECT_TRUE(same(tag.read(), sample.tag));
  }
};

TEST_P(Api, MatchesOpenSslInAnyPlaces) {
  for (const size_t size : {0, 1, 15, 16, 17, 64, 511, 4096, 16385, 33000, 150001}) {
    const Tally tally;
    run_both_ways(varied_sample(name, random, size), Layout::any(random));
    EXPECT_EQ(tally.gpu_bytes(), 2 * size);
  }
}

TEST_P(Api, RunsOnACardWithLittleSharedMemory) {
  const With settings{{"EMULATION", "shared:64K"}};
  const Tally tally;
  run_both_ways(plain_sample(name, random, 50001), Layout::all_in(GPUCRYPT_GPU));
  EXPECT_EQ(tally.gpu_bytes(), 100002U);
}

TEST_P(Api, WorksInTeamsOfEverySize) {
  for (const gpucrypt_place place : {GPUCRYPT_GPU, GPUCRYPT_PINNED}) {
    for (const size_t share : {3001, 6001, 70001}) {
      const size_t size = for_each_sm(share);
      const Tally tally;
      run_both_ways(plain_sample(name, random, size), Layout::all_in(place));
      EXPECT_EQ(tally.gpu_bytes(), 2 * size);
    }
  }
}

TEST_P(Api, WorksWithoutADevice) {
  const With settings{{"ROUTE", "auto"}, {"DEVICE", "none"}};
  for (const size_t size : {0, 70000}) run_both_ways(varied_sample(name, random, size), {});
}

TEST_P(Api, StreamsPiecesFromAnyPlaces) {
  for (const char* route : {"gpu", "auto", "cpu"}) {
    const With settings{{"ROUTE", route}};
    for (const bool sealing : {true, false}) stream(varied_sample(name, random, 20000), sealing);
  }
}

TEST_P(Api, MatchesThePublishedVectors) {
  const auto samples = published_samples(name);
  if (samples.empty()) GTEST_SKIP() << no_vectors_reason();
  for (const auto& [sample, is_forged] : samples) {
    const PlacedItem placed(sample, false, {});
    EXPECT_EQ(run_item(placed, false), is_forged ? GPUCRYPT_ERROR_AUTHENTICATION : GPUCRYPT_OK);
    is_forged ? placed.expect_cleared() : placed.expect_done();
  }
}

FOR_EVERY_AEAD(Api);

using ApiMode = Api;

TEST_P(ApiMode, EachTransferMethodJoinsManyChunks) {
  const Sample sample = plain_sample(name, random, 600007);
  for (const char* method : transfer_methods) {
    const With settings{{"TRANSFER", method}, {"BUFFER_SIZE", "64K"}, {"THREADS", "3"}};
    const Tally tally;
    run_both_ways(sample, {.in_place = true, .offset = 3});
    EXPECT_GE(tally.launches(), 20U);
    run_both_ways(sample, {.in = GPUCRYPT_GPU, .out = GPUCRYPT_PINNED});
  }
}

// The output's offset is half the input's. A short asynchronous call takes the kernel for batches.
TEST_P(ApiMode, TakesGpuMemoryAtEveryOffset) {
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  for (size_t offset = 1; offset < 32; offset += offset < 16 ? 1 : 2) {
    const size_t size = offset % 2 == 0 ? 16384 : 17001;
    const Sample sample = plain_sample(name, random, on_real_gpu() ? size + (4 << 20) : size);
    const Layout layout = {GPUCRYPT_GPU,      GPUCRYPT_GPU,    GPUCRYPT_GPU,
                           GPUCRYPT_ORDINARY, offset % 5 == 0, offset};
    const PlacedItem blocking(sample, offset % 4 < 2, layout);
    const PlacedItem enqueued(sample, true, layout);
    ASSERT_OK(run_item(blocking, offset % 4 < 2));
    ASSERT_OK(run_item(enqueued, true, &order));
    ASSERT_OK(gpucrypt_synchronize(nullptr));
    blocking.expect_done();
    enqueued.expect_done();
  }
}

TEST_P(ApiMode, SpreadsOverSeveralDevices) {
  if (on_real_gpu()) GTEST_SKIP() << "needs several devices";
  const With settings{{"DEVICE", "emulated:3"}, {"BUFFER_SIZE", "64K"}};
  run_both_ways(plain_sample(name, random, 500000), {});
}

// The largest limbs and carries.
TEST_P(ApiMode, SumsCiphertextOfAllOnes) {
  Sample sample = plain_sample(name, random, 40000);
  for (size_t i = 0; i < sample.plaintext.size(); ++i) sample.plaintext[i] ^= ~sample.ciphertext[i];
  sample.aad.assign(64, 0xff);
  sample.seal_with_openssl();
  run_both_ways(sample, {});
}

TEST_P(ApiMode, AFailedOpenLeavesZeros) {
  for (const char* route : {"gpu", "cpu"}) {
    const With settings{{"ROUTE", route}};
    for (const gpucrypt_place place : places) {
      Sample sample = varied_sample(name, random, 3000);
      sample.tag.back() ^= 0x80;
      const PlacedItem placed(sample, false, Layout::all_in(place));
      const Placed verdict(place, {9});
      EXPECT_EQ(run_item(placed, false, nullptr, verdict.data()), GPUCRYPT_ERROR_AUTHENTICATION);
      placed.expect_cleared();
      EXPECT_EQ(verdict.read(), Data{0});
    }
  }
}

TEST_P(ApiMode, RunsAsynchronously) {
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  for (const size_t size : {0, 9000, (1 << 20) + 9}) {
    for (const gpucrypt_place place : {GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
      const Sample sample = plain_sample(name, random, size, place == GPUCRYPT_GPU ? 100 : 0);
      Sample forged = sample;
      forged.tag[0] ^= 1;
      const PlacedItem sealed(sample, true, Layout::all_in(place));
      const PlacedItem opened(sample, false, Layout::all_in(place));
      const PlacedItem refused(forged, false, Layout::all_in(place));
      const Placed verdicts(GPUCRYPT_PINNED, {9, 9});
      ASSERT_OK(run_item(sealed, true, &order));
      ASSERT_OK(run_item(opened, false, &order, verdicts.data()));
      ASSERT_OK(run_item(refused, false, &order, verdicts.data() + 1));
      if (!on_real_gpu()) {
        EXPECT_EQ(verdicts.data()[1], 9) << "the call waited";
      }
      ASSERT_OK(gpucrypt_synchronize(nullptr));
      sealed.expect_done();
      opened.expect_done();
      refused.expect_cleared();
      EXPECT_EQ(verdicts.read(), (Data{1, 0}));
    }
  }
}

TEST_P(ApiMode, RefusesBadArgumentsBeforeAnyLaunch) {
  const PlacedItem placed(plain_sample(name, random, 100), true, Layout::all_in(GPUCRYPT_GPU));
  const Tally tally;
  const auto expect = [&](gpucrypt_status status, const char* words, auto spoil) {
    gpucrypt_aead_item item = placed.item();
    spoil(item);
    EXPECT_EQ(gpucrypt_seal(name.c_str(), &item, nullptr), status) << words;
    EXPECT_TRUE(last_error_has(words)) << gpucrypt_last_error();
  };
  expect(GPUCRYPT_ERROR_KEY, "32 bytes", [](auto& item) { item.key_size = 16; });
  expect(GPUCRYPT_ERROR_IV, "nonce", [](auto& item) { item.nonce_size = 0; });
  expect(GPUCRYPT_ERROR_IV, "nonce", [](auto& item) { item.nonce_size = 129; });
  expect(GPUCRYPT_ERROR_LENGTH, "tag", [](auto& item) { item.tag_size = 7; });
  expect(GPUCRYPT_ERROR_LENGTH, "at most", [](auto& item) { item.size = size_t{1} << 38; });
  expect(GPUCRYPT_ERROR_ARGUMENT, "key is null", [](auto& item) { item.key = nullptr; });
  expect(GPUCRYPT_ERROR_ARGUMENT, "AAD is null", [](auto& item) { item.aad = nullptr; });
  expect(GPUCRYPT_ERROR_ARGUMENT, "allocation", [](auto& item) { item.size = 1 << 30; });
  expect(GPUCRYPT_ERROR_ARGUMENT, "overlaps the tag", [](auto& item) { item.tag = item.out; });
  expect(GPUCRYPT_ERROR_ARGUMENT, "overlaps the input",
         [](auto& item) { item.in = static_cast<uint8_t*>(item.out) + 1; });
  const gpucrypt_aead_item item = placed.item();
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  EXPECT_EQ(gpucrypt_open(name.c_str(), &item, nullptr, &order), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_seal(name.c_str(), nullptr, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_seal("aes-256-ctr", &item, nullptr), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(tally.launches(), 0U);
}

TEST_P(ApiMode, AStreamKeepsItsOrder) {
  Sample sample = plain_sample(name, random, 100, 0);
  const Stream context = start_stream(sample, false);
  Data out(100);
  ASSERT_OK(
      gpucrypt_aead_update(context.get(), sample.ciphertext.data(), out.data(), 100, nullptr));
  EXPECT_EQ(gpucrypt_aead_aad(context.get(), out.data(), 1, nullptr), GPUCRYPT_ERROR_STATE);
  EXPECT_EQ(gpucrypt_aead_final(context.get(), sample.tag.data(), 3), GPUCRYPT_ERROR_LENGTH);
  sample.tag[9] ^= 4;
  EXPECT_EQ(gpucrypt_aead_final(context.get(), sample.tag.data(), 16),
            GPUCRYPT_ERROR_AUTHENTICATION);
  sample.tag[9] ^= 4;
  EXPECT_EQ(gpucrypt_aead_final(context.get(), sample.tag.data(), 16), GPUCRYPT_ERROR_STATE);
  EXPECT_EQ(openssl_errors(), "");
}

TEST_P(ApiMode, AStreamStopsAtTheLengthLimit) {
  const uint64_t limit = is_gcm(name) ? (uint64_t{1} << 36) - 32 : (uint64_t{1} << 38) - 64;
  for (const char* route : {"gpu", "cpu"}) {
    const With settings{{"ROUTE", route}};
    const Stream context = start_stream(plain_sample(name, random, 0), true);
    Data data(100);
    ASSERT_OK(gpucrypt_aead_update(context.get(), data.data(), data.data(), 100, nullptr));
    EXPECT_EQ(gpucrypt_aead_update(context.get(), data.data(), data.data(), limit - 99, nullptr),
              GPUCRYPT_ERROR_LENGTH);
    EXPECT_EQ(gpucrypt_aead_final(context.get(), data.data(), 16), GPUCRYPT_ERROR_STATE);
  }
}

TEST_P(ApiMode, SealsMoreThanFourGiBOfGpuMemory) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow for the emulated device";
  Sample sample = plain_sample(name, random, 0);
  sample.plaintext.assign((size_t{1} << 32) + 17, 0x5a);
  sample.seal_with_openssl();
  const Placed data(GPUCRYPT_GPU, sample.plaintext);
  const Placed aad(GPUCRYPT_GPU, sample.aad);
  const Placed tag(GPUCRYPT_GPU, Data(16));
  const Placed verdict(GPUCRYPT_GPU, {9});
  const gpucrypt_aead_item item = {
      sample.key.data(), 32,          sample.nonce.data(), 12,         aad.data(), aad.size(),
      data.data(),       data.data(), data.size(),         tag.data(), 16};
  ASSERT_OK(gpucrypt_seal(name.c_str(), &item, nullptr));
  EXPECT_EQ(tag.read(), sample.tag);
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  ASSERT_OK(gpucrypt_open(name.c_str(), &item, verdict.data(), &order));
  EXPECT_EQ(verdict.read(), Data{1});
  EXPECT_TRUE(data.read() == sample.plaintext);
}

FOR_BOTH_MODES(ApiMode);

}  // namespace
}  // namespace gpucrypt::test
