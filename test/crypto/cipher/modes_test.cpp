// What is particular to one mode or cipher.
#include <openssl/err.h>
#include <openssl/proverr.h>

#include <bit>

#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

TEST(Ctr, CarriesThroughAll128Bits) {
  const Keying keying{"aes-128-ctr", true, Data(16), Data(16, 0xff)};
  EXPECT_EQ(crypt(FrontEnd::provider, keying, Data(32)),
            from_hex("3f5b8cc9ea855a0afa7347d23e8d664e66e94bd4ef8a2c3b884cfa59ca342b2e"));
}

TEST(CounterModes, CarryOnAndAroundASlotsEdge) {
  Random random("carries");
  const With settings({{"BUFFER_SIZE", "4K"}});
  for (const std::string name : {"aes-256-ctr", "sm4-ctr", "chacha20"}) {
    for (const size_t bytes : {2, 4, 8, 12, 16}) {
      for (const int blocks_early : {-1, 0, 1}) {
        Keying keying = random_keying(random, name, true);
        const bool chacha = name == "chacha20";
        const auto low = static_cast<uint16_t>(-(4096 / (chacha ? 64 : 16) - blocks_early));
        Data counter(bytes, 0xff);
        counter[0] = low & 0xff;
        counter[1] = low >> 8;
        chacha ? (void)std::copy(counter.begin(), counter.end(), keying.iv.begin())
               : (void)std::copy(counter.begin(), counter.end(), keying.iv.rbegin());
        const Data in = random.bytes(9000);
        const Data wanted = expected(keying, in);
        const Tally tally;
        ASSERT_TRUE(same(crypt(FrontEnd::provider, keying, in), wanted)) << name << ", " << bytes;
        EXPECT_EQ(tally.gpu_bytes(), in.size());
      }
    }
  }
}

TEST(Ctr, RenewsItsCachedRoundsWithinOneLaunch) {
  Random random("cache");
  const Data in = random.bytes(on_real_gpu() ? 300'000'001 : 1'700'001);
  // The last byte decides which blocks share their first rounds.
  for (const uint8_t last : {0, 1, 127, 128, 255}) {
    const With settings({{"EMULATION", last == 1 ? "shared:64K" : "default"}});
    Keying keying = random_keying(random, last == 127 ? "aes-256-ctr" : "aes-128-ctr", true);
    std::fill(keying.iv.begin() + 6, keying.iv.end() - 2, 0xff);
    keying.iv.back() = last;
    const Placed data(GPUCRYPT_GPU, in, last == 255 ? 3 : 0);
    ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size()));
    EXPECT_TRUE(same(data.read(), expected(keying, in))) << int{last};
  }
}

TEST(PinnedMemory, IsTakenBySmallTeams) {
  Random random("teams");
  for (const char* name : {"aes-128-ctr", "sm4-ctr", "aes-256-ecb", "aria-128-ecb", "aes-128-cbc",
                           "camellia-128-cfb", "chacha20"}) {
    for (const size_t share : {1500, 13001, 70001}) {
      const size_t size = for_each_sm(share);
      const Keying keying = random_keying(random, name, false);
      const Data in = random.bytes(size - size % algorithm(name).block_size);
      const Placed data(GPUCRYPT_PINNED, in);
      const Tally tally;
      ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size()));
      ASSERT_TRUE(same(data.read(), expected(keying, in))) << name << ", " << size;
      EXPECT_GE(tally.gpu_bytes() + 15, in.size());
    }
  }
}

TEST(Xts, NumbersSectorsAsPlain64) {
  Random random("sectors");
  const With settings({{"BUFFER_SIZE", "16K"}});
  for (const size_t sector_size : {16, 17, 31, 512, 520, 4096, 4097, 4112, 9001}) {
    for (const gpucrypt_place place : places) {
      const Keying keying = random_keying(random, "aes-256-xts", random.chance(50));
      const uint64_t first = random.chance(50) ? 0xfffffffe : ~uint64_t{1};
      const Data in = random.bytes(sector_size * random.between(3, 40000 / sector_size));
      const Placed data(place, in);
      const Tally tally;
      ASSERT_OK(gpucrypt_xts_sectors(
          "aes-256-xts", keying.encrypt ? GPUCRYPT_ENCRYPT : GPUCRYPT_DECRYPT, keying.key.data(),
          64, first, sector_size, data.data(), data.data(), in.size(), nullptr));
      ASSERT_TRUE(same(data.read(), expected_sectors(keying, first, sector_size, in)))
          << sector_size;
      EXPECT_EQ(tally.gpu_bytes(), in.size());
      if (place == GPUCRYPT_GPU) {
        EXPECT_EQ(tally.launches(), 1);
      }
    }
  }
}

TEST(Xts, TakesPinnedSectorsInSmallTeams) {
  Random random("sector teams");
  for (const size_t sector_size : {512, 4096, 8704}) {
    for (const bool encrypt : {true, false}) {
      const Keying keying = random_keying(random, "aes-128-xts", encrypt);
      const Data in = random.bytes(for_each_sm(70000) / sector_size * sector_size);
      const Placed data(GPUCRYPT_PINNED, in);
      const Tally tally;
      ASSERT_OK(gpucrypt_xts_sectors("aes-128-xts", encrypt ? GPUCRYPT_ENCRYPT : GPUCRYPT_DECRYPT,
                                     keying.key.data(), 32, 7, sector_size, data.data(),
                                     data.data(), in.size(), nullptr));
      ASSERT_TRUE(same(data.read(), expected_sectors(keying, 7, sector_size, in))) << sector_size;
      EXPECT_EQ(tally.gpu_bytes(), in.size());
    }
  }
}

TEST(Xts, TakesUnitsUpTo16MiB) {
  Random random("long unit");
  const Keying keying = random_keying(random, "aes-128-xts", false);
  const Data in = random.bytes(on_real_gpu() ? 16 << 20 : (1 << 20) + 5);
  EXPECT_TRUE(same(crypt(FrontEnd::provider, keying, in), expected(keying, in)));
  Data too_long((16 << 20) + 1);
  EXPECT_EQ(one_shot(keying, too_long.data(), too_long.data(), too_long.size()),
            GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(one_shot(keying, too_long.data(), too_long.data(), 15), GPUCRYPT_ERROR_LENGTH);
}

TEST(VariableKeys, TakeEveryLength) {
  Random random("key lengths");
  for (const auto& [name, longest] : {std::pair{"bf-cbc", 80}, {"cast5-cbc", 20}}) {
    for (int size = 1; size <= longest; ++size) {
      Keying keying = random_keying(random, name, false);
      keying.key = random.bytes(size);
      const Data in = random.bytes(64);
      const Data wanted = expected(keying, in);
      const FrontEnd front_end = size % 2 == 0 ? our_front_ends().front() : our_front_ends().back();
      ASSERT_TRUE(same(crypt(front_end, keying, in), wanted)) << name << " with " << size;
    }
  }
}

// The designers' example, since Debian's OpenSSL has no IDEA to compare with.
TEST(Idea, GivesItsKnownAnswerOnBothRoutes) {
  const Keying keying{"idea-ecb", true, from_hex("00010002000300040005000600070008"), {}};
  for (const char* route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    EXPECT_EQ(crypt(FrontEnd::provider, keying, from_hex("0000000100020003")),
              from_hex("11fbed2b01986de5"));
  }
}

TEST(Des, MakesRandomKeysWithOddParity) {
  for (const FrontEnd front_end : our_front_ends()) {
    Data key(24);
    ASSERT_GT(
        EVP_CIPHER_CTX_rand_key(start_cipher(front_end, "des-ede3-cbc", true).get(), key.data()),
        0);
    for (const uint8_t byte : key) EXPECT_EQ(std::popcount(byte) % 2, 1);
    EXPECT_NE(part(key, 0, 8), part(key, 16, 8));
  }
}

TEST(Provider, FailsWithOpenSslsOwnReasons) {
  Random random("reasons");
  Keying keying = random_keying(random, "aes-128-cbc", false);
  keying.padding = true;
  const Data in = random.bytes(32);
  const auto first_error = [](int result) {
    const unsigned long error = ERR_get_error();
    ERR_clear_error();
    return std::tuple(result, ERR_GET_LIB(error), ERR_GET_REASON(error));
  };
  const auto errors = [&](FrontEnd front_end) {
    std::vector<std::tuple<int, int, int>> seen;
    Data out(64);
    int written = 0;
    for (const size_t size : {32, 31, 0}) {
      const CipherHandle context = keyed(front_end, keying);
      update(context, part(in, 0, size));
      seen.push_back(first_error(EVP_CipherFinal_ex(context.get(), out.data(), &written)));
    }
    const CipherHandle xts = start_cipher(front_end, "aes-128-xts", true);
    seen.push_back(
        first_error(EVP_CipherInit_ex(xts.get(), nullptr, nullptr, Data(32).data(), in.data(), 1)));
    EVP_CipherInit_ex(xts.get(), nullptr, nullptr, in.data(), in.data(), 1);
    seen.push_back(first_error(EVP_CipherUpdate(xts.get(), out.data(), &written, in.data(), 15)));
    return seen;
  };
  EXPECT_EQ(errors(FrontEnd::provider), errors(FrontEnd::openssl));
  EXPECT_EQ(errors(FrontEnd::provider).front(), std::tuple(0, ERR_LIB_PROV, PROV_R_BAD_DECRYPT));
}

TEST(FrontEnds, RefuseAnUpdateWithoutAKey) {
  for (const FrontEnd front_end : our_front_ends()) {
    Data data(32);
    int written = 0;
    EXPECT_EQ(EVP_CipherUpdate(start_cipher(front_end, "aes-128-ctr", true).get(), data.data(),
                               &written, data.data(), 32),
              0);
    EXPECT_NE(openssl_errors().find("no key"), std::string::npos);
  }
}

TEST(FrontEnds, LetOutputLagInputInOneBuffer) {
  Random random("lag");
  const Keying keying = random_keying(random, "aes-128-ctr", true);
  for (const FrontEnd front_end : our_front_ends()) {
    Data data = random.bytes(5032);
    const Data wanted = expected(keying, part(data, 32, 5000));
    ASSERT_GT(EVP_Cipher(keyed(front_end, keying).get(), data.data(), &data[32], 5000), 0);
    EXPECT_TRUE(same(part(data, 0, 5000), wanted));
  }
}

}  // namespace
}  // namespace gpucrypt::test
