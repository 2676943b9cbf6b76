// A context remembers that its small calls go to OpenSSL. Nothing that happens between two calls
// may leave that memory wrong.
#include <thread>

#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

constexpr size_t call_size = 64;

// The same calls through one of our front ends and through OpenSSL alone.
class Twins {
 public:
  Twins(FrontEnd front_end, const std::string& name, bool encrypt = true) : random_(name) {
    for (const FrontEnd each : {front_end, FrontEnd::openssl}) {
      if (const EVP_MD* digest = digest_of(each, name)) {
        digests_.emplace_back(EVP_MD_CTX_new(), EVP_MD_CTX_free);
        EXPECT_EQ(EVP_DigestInit_ex(digests_.back().get(), digest, engine_of(each)), 1);
      } else {
        Random same_key(name);
        ciphers.push_back(keyed(each, random_keying(same_key, name, encrypt)));
      }
    }
  }

  void call(size_t size = call_size, int times = 1) {
    for (; times > 0; --times) {
      const Data in = random_.bytes(size);
      for (const auto& digest : digests_)
        EXPECT_EQ(EVP_DigestUpdate(digest.get(), in.data(), size), 1);
      if (digests_.empty()) {
        EXPECT_TRUE(same(update(ciphers[0], in), update(ciphers[1], in)));
      }
    }
  }

  void expect_same_ending() {
    std::vector<Data> endings;
    for (const auto& digest : digests_) {
      Data& ending = endings.emplace_back(EVP_MAX_MD_SIZE);
      EXPECT_EQ(EVP_DigestFinal_ex(digest.get(), ending.data(), nullptr), 1);
    }
    for (const CipherHandle& cipher : ciphers) {
      Data& ending = endings.emplace_back(finish(cipher));
      if (const int size = EVP_CIPHER_CTX_get_mode(cipher.get()) == EVP_CIPH_GCM_MODE ? 16 : 0) {
        ending.resize(size);
        EXPECT_EQ(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, size, ending.data()), 1);
      }
    }
    EXPECT_TRUE(same(endings[0], endings[1]));
  }

  std::vector<CipherHandle> ciphers;

 private:
  Random random_;
  std::vector<std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>> digests_;
};

class FastPath : public testing::Test {
 protected:
  // Gives `body` each kind of context after three small calls, which open the path and take it.
  static void for_each_kind(const std::function<void(Twins&)>& body) {
    for (const FrontEnd front_end : our_front_ends()) {
      for (const char* name : {"aes-128-ctr", "aes-128-cbc", "aes-128-gcm", "sha256"}) {
        SCOPED_TRACE(std::string(name) + " through " + name_of(front_end));
        Twins twins(front_end, name);
        twins.call(call_size, 3);
        body(twins);
        twins.expect_same_ending();
      }
    }
  }

  // Small calls stay on the CPU, and larger ones go to the device.
  With settings{{"ROUTE", "auto"}, {"THRESHOLD", "1K"}};
};

TEST_F(FastPath, CountsEachCallAtOnce) {
  for_each_kind([](Twins& twins) {
    const Tally tally;
    twins.call(call_size, 5);
    EXPECT_EQ(tally.cpu_bytes("small") + tally.cpu_bytes("serial"), 5 * call_size);
    EXPECT_EQ(tally.cpu_bytes(), 5 * call_size);
  });
}

TEST_F(FastPath, LosesNoCountWhenContextsPassToOtherThreads) {
  constexpr int calls = 300;
  const With longer({{"THRESHOLD", "1M"}});
  for (const FrontEnd front_end : our_front_ends()) {
    std::vector<Twins> all;
    all.reserve(3);
    for (int i = 0; i < 3; ++i) all.emplace_back(front_end, "aes-128-ecb");
    const Tally tally;
    // The second round's threads may have the addresses and the counters of the first's.
    for (int round = 0; round < 2; ++round) {
      for (Twins& twins : all) twins.call(16, 2);
      std::vector<std::jthread> threads;
      threads.reserve(all.size());
      for (Twins& twins : all) threads.emplace_back([&twins] { twins.call(16, calls); });
    }
    EXPECT_EQ(tally.cpu_bytes("small"), 2 * all.size() * (calls + 2) * 16);
  }
}

TEST_F(FastPath, CountsInAForkedChild) {
  for_each_kind([](Twins& twins) {
    EXPECT_TRUE(passes_in_child([&] {
      const Tally tally;
      twins.call(call_size, 3);
      EXPECT_EQ(tally.cpu_bytes(), 3 * call_size);
    }));
  });
}

TEST_F(FastPath, FollowsAChangeOfSettings) {
  for (const FrontEnd front_end : our_front_ends()) {
    Twins twins(front_end, "aes-128-cbc", false);
    twins.call(call_size, 3);
    const With lower({{"THRESHOLD", "0"}});
    const Tally tally;
    twins.call();
    EXPECT_EQ(tally.gpu_bytes(), call_size);
  }
}

TEST_F(FastPath, KeepsItsPlaceAmongLargeCallsCopiesAndNewIvs) {
  for (const FrontEnd front_end : our_front_ends()) {
    for (const std::string name : {"aes-128-ctr", "aes-128-cbc", "aes-128-cfb", "aes-128-ofb",
                                   "aes-128-xts", "chacha20", "des-ede3-cfb"}) {
      SCOPED_TRACE(name + " through " + name_of(front_end));
      Random random(name);
      Twins twins(front_end, name, false);
      const Tally tally;
      for (int step = 0; step < 200; ++step) {
        const size_t action = random.between(0, 19);
        const Data iv = random.bytes(16);
        for (CipherHandle& cipher : twins.ciphers) {
          if (action == 0) cipher = copy_of(cipher);
          if (action == 1) {
            ASSERT_EQ(EVP_CipherInit_ex(cipher.get(), nullptr, nullptr, nullptr, iv.data(), -1), 1);
          }
        }
        twins.call(action == 2 ? 1100 : random.chance(50) ? 64 : random.between(16, 100));
        // Asking brings the position up to date, which must not be needed.
        if (action != 3 || has_mode(name, {"xts"}) || name == "chacha20") continue;
        const auto running_iv = [](const CipherHandle& cipher) {
          const uint8_t* bytes = EVP_CIPHER_CTX_iv(cipher.get());
          return std::pair(Data(bytes, bytes + EVP_CIPHER_CTX_get_iv_length(cipher.get())),
                           EVP_CIPHER_CTX_get_num(cipher.get()));
        };
        ASSERT_EQ(running_iv(twins.ciphers[0]), running_iv(twins.ciphers[1])) << "step " << step;
      }
      EXPECT_EQ(tally.gpu_bytes() != 0, name != "aes-128-ofb");
    }
  }
}

TEST_F(FastPath, HoldsBackABlockOncePaddingIsTurnedOn) {
  for (const FrontEnd front_end : our_front_ends()) {
    Twins twins(front_end, "aes-128-cbc", false);
    twins.call(call_size, 3);
    for (const CipherHandle& cipher : twins.ciphers) EVP_CIPHER_CTX_set_padding(cipher.get(), 1);
    twins.call(call_size, 3);
  }
}

TEST_F(FastPath, StillRefusesTooShortAnXtsUnit) {
  for (const FrontEnd front_end : our_front_ends()) {
    Twins twins(front_end, "aes-128-xts");
    twins.call(call_size, 3);
    Data data(15);
    int written = 0;
    EXPECT_EQ(EVP_CipherUpdate(twins.ciphers[0].get(), data.data(), &written, data.data(), 15), 0);
    EXPECT_NE(openssl_errors().find("16 bytes to 16 MiB"), std::string::npos);
  }
}

TEST_F(FastPath, TakesUpAnIvThatIsWrittenIntoTheContext) {
  if (our_front_ends().back() != FrontEnd::engine) GTEST_SKIP() << "this OpenSSL has no engines";
  for (const char* name : {"aes-128-ctr", "aes-128-cbc"}) {
    Twins twins(FrontEnd::engine, name);
    twins.call(call_size, 3);
    for (const CipherHandle& cipher : twins.ciphers)
      EVP_CIPHER_CTX_iv_noconst(cipher.get())[15] ^= 1;
    twins.call(call_size, 3);
  }
}

}  // namespace
}  // namespace gpucrypt::test
