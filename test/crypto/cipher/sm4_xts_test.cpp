// SM4-XTS under its two standards.
#include <openssl/params.h>

#include <algorithm>

#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

bool is_ieee(const Keying& keying) { return keying.name == "sm4-xts-ieee"; }

bool set_standard(const CipherHandle& context, std::string standard) {
  const OSSL_PARAM params[] = {OSSL_PARAM_construct_utf8_string("xts_standard", standard.data(), 0),
                               OSSL_PARAM_END};
  return EVP_CIPHER_CTX_set_params(context.get(), params) == 1;
}

Data times_x(Data tweak, bool ieee) {
  unsigned carry = 0;
  for (uint8_t& byte : tweak) {
    const unsigned leaving = ieee ? byte >> 7 : byte & 1;
    byte = ieee ? byte << 1 | carry : byte >> 1 | carry << 7;
    carry = leaving;
  }
  if (carry != 0) tweak[0] ^= ieee ? 0x87 : 0xe1;
  return tweak;
}

// The standards' definition, a block at a time over OpenSSL's SM4.
Data by_definition(const Keying& keying, Data data) {
  const CipherHandle cipher =
      keyed(FrontEnd::openssl, {"sm4-ecb", keying.encrypt, part(keying.key, 0, 16), {}});
  const auto crypt_block = [&](size_t at, const Data& tweak) {
    Data block = part(data, at, 16);
    for (size_t i = 0; i < 16; ++i) block[i] ^= tweak[i];
    block = update(cipher, block);
    for (size_t i = 0; i < 16; ++i) data[at + i] = block[i] ^ tweak[i];
  };
  Data tweak = crypt(FrontEnd::openssl, {"sm4-ecb", true, part(keying.key, 16, 16), {}}, keying.iv);
  for (size_t at = 0; at + 16 <= data.size(); at += 16) {
    const Data next = times_x(tweak, is_ieee(keying));
    const size_t rest = data.size() - at - 16;
    if (rest == 0 || rest >= 16) {
      crypt_block(at, tweak);
    } else {
      crypt_block(at, keying.encrypt ? tweak : next);
      std::swap_ranges(&data[at], &data[at + rest], &data[at + 16]);
      crypt_block(at, keying.encrypt ? next : tweak);
    }
    tweak = next;
  }
  return data;
}

// OpenSSL's own SM4-XTS where it has one.
Data reference(Keying keying, const Data& in) {
  if (cipher_of(FrontEnd::openssl, "sm4-xts") == nullptr) return by_definition(keying, in);
  const char* standard = is_ieee(keying) ? "IEEE" : "GB";
  keying.name = "sm4-xts";
  const CipherHandle context = keyed(FrontEnd::openssl, keying);
  EXPECT_TRUE(set_standard(context, standard));
  return update(context, in);
}

class Sm4Xts : public testing::TestWithParam<std::string> {
 protected:
  const std::string& name = GetParam();
  Random random{name};
};
INSTANTIATE_TEST_SUITE_P(Standards, Sm4Xts, testing::Values("sm4-xts", "sm4-xts-ieee"),
                         [](const auto& test) { return identifier(test.param); });

// From OpenSSL 3.5, so that the definition above is checked on an OpenSSL without the cipher.
TEST_P(Sm4Xts, GivesAKnownAnswer) {
  Keying keying{name, true, Data(32), Data(16, 0xf0)};
  for (size_t i = 0; i < keying.key.size(); ++i) keying.key[i] = i;
  const Data in(53, 0x61);
  const Data wanted =
      from_hex(is_ieee(keying) ? "94578b2be0bed59b8ffb0ccef464a459666da270617ac86954486251703d167d"
                                 "cf157479a9fcee6bb51bf364a3539452d23af1caed"
                               : "94578b2be0bed59b8ffb0ccef464a459172e63e05dec464bdfc3eacdeb9a1899"
                                 "74578e33306e0550c6fb933bed9b8822834277198b");
  EXPECT_TRUE(same(by_definition(keying, in), wanted));
  EXPECT_TRUE(same(crypt(FrontEnd::provider, keying, in), wanted));
}

TEST_P(Sm4Xts, EncryptsAndDecryptsSectorsOfAnySize) {
  for (const size_t sector_size : {16, 17, 47, 512, 529, 4096, 4097, 4112, 13001}) {
    for (const bool encrypt : {true, false}) {
      Keying keying = random_keying(random, name, encrypt);
      const Data in = random.bytes(3 * sector_size);
      Data wanted;
      for (size_t sector = 0; sector < 3; ++sector) {
        keying.iv = Data(16);
        keying.iv[0] = 5 + sector;
        wanted += reference(keying, part(in, sector * sector_size, sector_size));
      }
      for (const std::string route : {"gpu", "cpu"}) {
        const With settings({{"ROUTE", route}});
        const Placed data(route == "gpu" ? GPUCRYPT_GPU : GPUCRYPT_ORDINARY, in);
        const Tally tally;
        ASSERT_OK(gpucrypt_xts_sectors(name.c_str(), encrypt ? GPUCRYPT_ENCRYPT : GPUCRYPT_DECRYPT,
                                       keying.key.data(), keying.key.size(), 5, sector_size,
                                       data.data(), data.data(), in.size(), nullptr));
        ASSERT_TRUE(same(data.read(), wanted)) << route << ", " << sector_size << ", " << encrypt;
        EXPECT_EQ(tally.gpu_bytes(), route == "gpu" ? in.size() : 0);
      }
    }
  }
}

TEST_P(Sm4Xts, TakesEqualKeyHalvesAsOpenSslDoes) {
  const Keying keying{name, true, Data(32, 9), random.bytes(16)};
  const Data in = random.bytes(100);
  EXPECT_TRUE(same(crypt(FrontEnd::provider, keying, in), reference(keying, in)));
}

TEST_P(Sm4Xts, ParameterChoosesTheStandardAtAnyTime) {
  for (const std::string route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    const Tally tally;
    Keying keying = random_keying(random, name, random.chance(50));
    const Data in = random.bytes(777);
    CipherHandle context = start_cipher(FrontEnd::provider, name, keying.encrypt);
    ASSERT_NE(
        OSSL_PARAM_locate_const(EVP_CIPHER_CTX_settable_params(context.get()), "xts_standard"),
        nullptr);
    for (const std::string standard : {"ieee", "GB", "IEEE"}) {
      ASSERT_TRUE(set_standard(context, standard)) << openssl_errors();
      keying.name = standard == "GB" ? "sm4-xts" : "sm4-xts-ieee";
      // The standard outlasts a new key, and the key a new standard.
      if (standard == "ieee") {
        ASSERT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, keying.key.data(),
                                    keying.iv.data(), -1),
                  1);
      }
      EXPECT_TRUE(same(update(context, in), reference(keying, in))) << route << ", " << standard;
      context = copy_of(context);
      EXPECT_FALSE(set_standard(context, "NIST"));
      EXPECT_NE(openssl_errors().find("GB or IEEE"), std::string::npos);
      EXPECT_TRUE(same(update(context, in), reference(keying, in))) << route << ", " << standard;
    }
    EXPECT_EQ(tally.gpu_bytes(), route == "gpu" ? 6 * in.size() : 0);
  }
}

}  // namespace
}  // namespace gpucrypt::test
