// Every size of key of the block ciphers: on the CPU, in each ECB kernel, and on the test device.
#include <array>
#include <vector>

#include "kernels/ciphers/catalog.h"
#include "kernels/platform/emulator.h"
#include "test/support/ciphers.h"

namespace gpucrypt::kernels {
namespace {

using test::Data;
using test::same;

// Runs `in` through each implementation that the cipher has.
void expect_result(const BlockCipher& cipher, const Data& key, Direction direction, const Data& in,
                   const Data& expected) {
  const bool forward = direction == Direction::encrypt;
  const ConstantTable constants = forward ? cipher.encrypt_tables : cipher.decrypt_tables;
  std::vector<uint32_t> secrets(cipher.secret_table_words);
  CipherParams params{};
  cipher.expand_key(key.data(), key.size(), direction, params.key.schedule, secrets.data());
  params.key.tables =
      secrets.empty() ? static_cast<const uint32_t*>(constants.data) : secrets.data();

  if (cipher.crypt_on_host != nullptr) {
    Data out(in.size());
    cipher.crypt_on_host(params.key, in.data(), out.data(), in.size() / cipher.block_size);
    EXPECT_TRUE(same(out, expected)) << "on the CPU";
  }
  const Kernel* kernel = forward ? cipher.ecb_encrypt : cipher.ecb_decrypt;
  for (; kernel != nullptr; kernel = kernel->fallback) {
    Data out(in.size());
    params.span = {in.data(), out.data(), in.size(), 0};
    params.team = kernel->threads;
    ASSERT_TRUE(emulate_block(*kernel, &params, 0, 1));
    EXPECT_TRUE(same(out, expected)) << kernel->name;
  }
}

void expect_both_ways(const BlockCipher& cipher, const Data& key, const Data& plaintext,
                      const Data& ciphertext) {
  SCOPED_TRACE("key " + testing::PrintToString(key));
  expect_result(cipher, key, Direction::encrypt, plaintext, ciphertext);
  expect_result(cipher, key, Direction::decrypt, ciphertext, plaintext);
}

// IDEA as it is defined, since many builds of OpenSSL lack it.
Data plain_idea(const Data& key, Data data) {
  std::array<uint16_t, 52> subkeys{};
  for (size_t i = 0; i < 16 * subkeys.size(); ++i) {
    const size_t bit = (i + 25 * (i / 128)) % 128;
    subkeys[i / 16] = subkeys[i / 16] << 1 | (key[bit / 8] >> (7 - bit % 8) & 1);
  }
  const auto times = [](uint16_t a, uint16_t b) -> uint16_t {
    return (a == 0 ? 65536ULL : a) * (b == 0 ? 65536ULL : b) % 65537;
  };
  using Block = std::array<uint16_t, 4>;
  const auto keyed = [&](const Block& x, const uint16_t* k) -> Block {
    return {times(x[0], k[0]), uint16_t(x[1] + k[1]), uint16_t(x[2] + k[2]), times(x[3], k[3])};
  };
  for (size_t at = 0; at < data.size(); at += 8) {
    Block x{};
    for (size_t i = 0; i < 8; ++i) x[i / 2] = x[i / 2] << 8 | data[at + i];
    for (size_t k = 0; k < 48; k += 6) {
      const auto [a, b, c, d] = keyed(x, &subkeys[k]);
      const uint16_t e = times(a ^ c, subkeys[k + 4]);
      const uint16_t f = times((b ^ d) + e, subkeys[k + 5]);
      x = {uint16_t(a ^ f), uint16_t(c ^ f), uint16_t(b ^ (e + f)), uint16_t(d ^ (e + f))};
    }
    x = keyed({x[0], x[2], x[1], x[3]}, &subkeys[48]);
    for (size_t i = 0; i < 8; ++i) data[at + i] = x[i / 2] >> (i % 2 == 0 ? 8 : 0);
  }
  return data;
}

struct KeySizes {
  const char* name;
  const BlockCipher* cipher;
  size_t shortest;
  size_t longest;
};

void PrintTo(const KeySizes& sizes, std::ostream* out) { *out << sizes.name; }

class KeySizeTest : public testing::TestWithParam<KeySizes> {};

TEST_P(KeySizeTest, MatchesOpenSsl) {
  const auto& [name, cipher, shortest, longest] = GetParam();
  const bool in_openssl = test::cipher_of(test::FrontEnd::openssl, name) != nullptr;
  if (!in_openssl && cipher != &idea) GTEST_SKIP() << "this OpenSSL lacks " << name;

  // Enough for every lane and every table entry, with half a unit left over by 8-byte blocks.
  test::Random random(name);
  const Data plaintext = random.bytes(257 * cipher->block_size);
  for (size_t size = shortest; size <= longest; ++size) {
    const Data key = random.bytes(size);
    const Data ciphertext =
        in_openssl ? test::crypt(test::FrontEnd::openssl, {name, true, key, {}}, plaintext)
                   : plain_idea(key, plaintext);
    expect_both_ways(*cipher, key, plaintext, ciphertext);

    const test::Tally tally;
    Data out(plaintext.size());
    ASSERT_OK(gpucrypt_crypt(name, GPUCRYPT_ENCRYPT, key.data(), size, nullptr, 0, plaintext.data(),
                             out.data(), out.size(), nullptr));
    EXPECT_TRUE(same(out, ciphertext)) << "with a key of " << size << " bytes";
    EXPECT_EQ(tally.gpu_bytes(), out.size());
  }
}

const KeySizes all_key_sizes[] = {{"aria-128-ecb", &aria, 16, 16},
                                  {"aria-192-ecb", &aria, 24, 24},
                                  {"aria-256-ecb", &aria, 32, 32},
                                  {"bf-ecb", &blowfish, 1, 72},
                                  {"camellia-128-ecb", &camellia, 16, 16},
                                  {"camellia-192-ecb", &camellia, 24, 24},
                                  {"camellia-256-ecb", &camellia, 32, 32},
                                  {"cast5-ecb", &cast5, 1, 16},
                                  {"des-ecb", &des, 8, 8},
                                  {"des-ede-ecb", &triple_des, 16, 16},
                                  {"des-ede3-ecb", &triple_des, 24, 24},
                                  {"idea-ecb", &idea, 16, 16},
                                  {"seed-ecb", &seed, 16, 16},
                                  {"sm4-ecb", &sm4, 16, 16}};

INSTANTIATE_TEST_SUITE_P(Ciphers, KeySizeTest, testing::ValuesIn(all_key_sizes));

// The kernel's multiplication rounds a fraction. Its error peaks at 0, which stands for 65536, and
// on either side of 32768.
TEST(Idea, MultipliesExtremeValues) {
  constexpr uint16_t extremes[] = {0, 1, 2, 0x7fff, 0x8000, 0x8001, 0xfffe, 0xffff};
  const auto append = [](Data& bytes, uint16_t value, unsigned count) {
    for (unsigned i = 0; i < 2 * count; ++i) bytes.push_back(value >> (i % 2 == 0 ? 8 : 0));
  };
  test::Random random("idea");
  Data plaintext = random.bytes(4096);
  for (const uint16_t value : extremes) append(plaintext, value, 4);
  for (const uint16_t value : extremes) {
    Data key;
    append(key, value, 8);
    expect_both_ways(idea, key, plaintext, plain_idea(key, plaintext));
  }
  const Data key = random.bytes(16);
  expect_both_ways(idea, key, plaintext, plain_idea(key, plaintext));
}

}  // namespace
}  // namespace gpucrypt::kernels
