// The AEADs' results through the engine and the provider.
#include <climits>

#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

class Evp : public AeadTest {
 protected:
  // An engine cannot offer what OpenSSL has only in a provider, such as SM4-GCM.
  std::vector<FrontEnd> front_ends() const {
    std::vector<FrontEnd> found = our_front_ends();
    std::erase_if(found, [&](FrontEnd front_end) {
      return front_end == FrontEnd::engine && cipher_of(front_end, name) == nullptr;
    });
    return found;
  }

  // Gives the sample in pieces at any alignment, and now and then goes on with a copy.
  void run_in_pieces(FrontEnd front_end, const Sample& sample, bool sealing) {
    SCOPED_TRACE(std::string(name_of(front_end)) + (sealing ? " sealing" : " opening"));
    CipherHandle context = begin(front_end, sample, sealing);
    const auto in_pieces = [&](const uint8_t* in, uint8_t* out, size_t size) {
      size_t done = 0;
      for (const size_t piece : random.pieces(size)) {
        feed(context, in + done, out == nullptr ? nullptr : out + done, piece);
        done += piece;
        if (random.chance(30)) context = copy_of(context);
      }
    };
    in_pieces(sample.aad.data(), nullptr, sample.aad.size());
    const Placed in(places[random.between(0, 1)], sample.in(sealing), random.between(0, 16));
    const Placed apart(places[random.between(0, 1)], Data(in.size()), random.between(0, 16));
    const Placed& out = random.chance(50) ? in : apart;
    in_pieces(in.data(), out.data(), in.size());
    EXPECT_TRUE(same(out.read(), sample.out(sealing)));
    expect_tag(context, sample, sealing);
  }

  void run_every_way(const Sample& sample) {
    for (const FrontEnd front_end : front_ends()) {
      for (const bool sealing : {true, false}) run_in_pieces(front_end, sample, sealing);
    }
  }
};

TEST_P(Evp, MatchesOpenSslHoweverItIsSplit) {
  for (const size_t size : {0, 1, 16, 63, 4097, 70001}) {
    const Tally tally;
    run_every_way(varied_sample(name, random, size));
    EXPECT_EQ(tally.gpu_bytes(), 2 * front_ends().size() * size);
  }
}

TEST_P(Evp, MatchesOpenSslOnDefaultSettings) {
  const With settings{{"ROUTE", "auto"}};
  for (const size_t size : {0, 100, 300000}) run_every_way(varied_sample(name, random, size));
}

TEST_P(Evp, ChangesRouteInsideABlock) {
  constexpr size_t threshold = 2000;
  const With settings{{"ROUTE", "auto"}, {"THRESHOLD", std::to_string(threshold)}};
  const std::vector<size_t> pieces = {threshold, 1, 15, 17, threshold + 1, 999, 3 * threshold, 3};
  const Sample sample = plain_sample(name, random, 5 * threshold + 1036);
  for (const FrontEnd front_end : front_ends()) {
    for (const bool sealing : {true, false}) {
      const Tally tally;
      const CipherHandle context = begin(front_end, sample, sealing);
      feed(context, sample.aad.data(), nullptr, sample.aad.size());
      Data data = sample.in(sealing);
      uint8_t* at = data.data();
      for (const size_t piece : pieces) feed(context, at, at, piece), at += piece;
      EXPECT_TRUE(same(data, sample.out(sealing)));
      expect_tag(context, sample, sealing);
      EXPECT_EQ(tally.gpu_bytes(), 5 * threshold + 1);
      EXPECT_EQ(tally.cpu_bytes("small"), 1035U);
    }
  }
}

TEST_P(Evp, RejectsAnyFlippedBit) {
  for (const FrontEnd front_end : front_ends()) {
    for (Data Sample::*const part :
         {&Sample::tag, &Sample::aad, &Sample::ciphertext, &Sample::nonce}) {
      Sample sample = plain_sample(name, random, 500);
      (sample.*part)[random.between(0, (sample.*part).size() - 1)] ^= 1 << random.between(0, 7);
      const CipherHandle context = begin(front_end, sample, false);
      control(context, EVP_CTRL_AEAD_SET_TAG, 16, sample.tag.data());
      feed(context, sample.aad.data(), nullptr, sample.aad.size());
      feed(context, sample.ciphertext);
      EXPECT_FALSE(try_finish(context));
      EXPECT_FALSE(try_finish(context)) << "at the second try";
      openssl_errors();
    }
  }
}

TEST_P(Evp, TakesGpuPointersInAnyPiece) {
  const With settings{{"ROUTE", "auto"}, {"GPU_POINTERS", "1"}};
  const Sample sample = plain_sample(name, random, 9000, 5000);
  for (const bool sealing : {true, false}) {
    for (const size_t on_host : {0, 7}) {
      const Tally tally;
      const CipherHandle context = begin(FrontEnd::provider, sample, sealing);
      const Placed aad(GPUCRYPT_GPU, sample.aad);
      const Placed data(GPUCRYPT_GPU, sample.in(sealing));
      feed(context, sample.aad.data(), nullptr, on_host);
      feed(context, aad.data() + on_host, nullptr, aad.size() - on_host);
      Data head(on_host);
      feed(context, sample.in(sealing).data(), head.data(), on_host);
      feed(context, data.data() + on_host, data.data() + on_host, 3);
      feed(context, data.data() + on_host + 3, data.data() + on_host + 3,
           data.size() - on_host - 3);
      Data out = data.read();
      std::copy(head.begin(), head.end(), out.begin());
      EXPECT_TRUE(same(out, sample.out(sealing)));
      expect_tag(context, sample, sealing);
      EXPECT_EQ(tally.gpu_bytes(), data.size() - on_host);
    }
  }
}

FOR_EVERY_AEAD(Evp);

using EvpMode = Evp;

TEST_P(EvpMode, LeavesAMessageWithOpenSslOnceBegunThere) {
  const With settings{{"ROUTE", "auto"}, {"THRESHOLD", "1000"}};
  const Sample sample = plain_sample(name, random, 5010, 0);
  const Tally tally;
  const CipherHandle context = begin(FrontEnd::provider, sample, true);
  Data data = sample.plaintext;
  feed(context, data.data(), data.data(), 10);
  feed(context, &data[10], &data[10], 5000);
  EXPECT_TRUE(same(data, sample.ciphertext));
  expect_tag(context, sample, true);
  EXPECT_EQ(tally.cpu_bytes("begun_on_cpu"), 5000U);
}

TEST_P(EvpMode, SharesALongCallBetweenCpuThreads) {
  const With settings{{"ROUTE", "auto"}, {"THREADS", "8"}, {"DEVICE", "63"}};
  const Sample sample = plain_sample(name, random, (12 << 20) + 5);
  const Tally tally;
  for (const bool sealing : {true, false}) {
    const CipherHandle context = begin(FrontEnd::provider, sample, sealing);
    feed(context, sample.aad.data(), nullptr, sample.aad.size());
    EXPECT_TRUE(same(feed(context, sample.in(sealing)), sample.out(sealing)));
    expect_tag(context, sample, sealing);
  }
  EXPECT_EQ(tally.cpu_bytes(), 2 * sample.plaintext.size());
}

TEST_P(EvpMode, DecryptsOverTheStartOfItsInput) {
  const Sample sample = plain_sample(name, random, 3000, 0);
  const CipherHandle context = begin(FrontEnd::provider, sample, false);
  Data buffer(8);
  buffer.insert(buffer.end(), sample.ciphertext.begin(), sample.ciphertext.end());
  feed(context, &buffer[8], buffer.data(), sample.ciphertext.size());
  buffer.resize(sample.plaintext.size());
  EXPECT_TRUE(same(buffer, sample.plaintext));
  expect_tag(context, sample, false);
}

TEST_P(EvpMode, PassesFourGiBWithCallsOfTheLargestSize) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow for the emulated device";
  const Sample sample = plain_sample(name, random, 0, 0);
  const CipherHandle ours = begin(FrontEnd::provider, sample, true);
  const CipherHandle theirs = begin(FrontEnd::openssl, sample, true);
  const Tally tally;
  Data data(INT_MAX, 0x5a);
  for (const size_t size : {INT_MAX, INT_MAX, 19}) {
    data.resize(size);
    const Data expected = feed(theirs, data);
    feed(ours, data.data(), data.data(), size);
    ASSERT_TRUE(data == expected);
  }
  ASSERT_TRUE(try_finish(ours) && try_finish(theirs));
  EXPECT_TRUE(same(tag_of(ours), tag_of(theirs)));
  EXPECT_EQ(tally.gpu_bytes(), (uint64_t{1} << 32) + 17);
}

FOR_BOTH_MODES(EvpMode);

}  // namespace
}  // namespace gpucrypt::test
