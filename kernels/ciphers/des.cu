// DES and triple DES (FIPS 46-3), which is three passes between one pair of permutations.
// Decryption is encryption with the round keys backwards.
//
// Each half is kept rotated left by one bit. The inputs of the even S-boxes are then the low six
// bits of its bytes, and four bits further on lie those of the odd ones. A table holds one S-box of
// each kind, and bit 6 of each byte of a round key says which.
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

struct DesRounds {
  static constexpr unsigned block_size = 8;
  static constexpr unsigned pass_rounds = 16;
  static constexpr unsigned pass_words = 2 * pass_rounds;

  template <class Blocks, class Tables>
  GPUCRYPT_FN static void crypt(Blocks& blocks, const KeySchedule& key, const Tables& tables) {
    const auto f = [&](uint32_t half, const uint32_t* keys) {
      constexpr uint32_t inputs = 0x3f3f3f3f;
      return tables.sum((rotate_right(half, 4) & inputs) ^ keys[0]) ^
             tables.sum((half & inputs) ^ keys[1]);
    };
    blocks.each([](uint32_t& left, uint32_t& right) { permute_in(left, right); });
    // Three passes in a row would outgrow the instruction cache.
    GPUCRYPT_NO_UNROLL
    for (unsigned first = 0; first < 2 * key.rounds; first += pass_words) {
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < pass_words; i += 4) {
        const uint32_t* keys = key.words + first + i;
        blocks.each([&](uint32_t& left, uint32_t& right) { left ^= f(right, keys); });
        blocks.each([&](uint32_t& left, uint32_t& right) { right ^= f(left, keys + 2); });
      }
      blocks.each([](uint32_t& left, uint32_t& right) { exchange(left, right); });
    }
    blocks.each([](uint32_t& left, uint32_t& right) { permute_out(left, right); });
  }

  // Exchanges the bits of `low` under `mask` with those of `high` that lie `shift` places higher.
  GPUCRYPT_FN static void exchange_bits(uint32_t& high, uint32_t& low, unsigned shift,
                                        uint32_t mask) {
    const uint32_t difference = ((high >> shift) ^ low) & mask;
    low ^= difference;
    high ^= difference << shift;
  }

  // The initial permutation transposes a matrix of 8 by 8 bits.
  GPUCRYPT_FN static void permute_in(uint32_t& left, uint32_t& right) {
    exchange_bits(left, right, 4, 0x0f0f0f0f);
    exchange_bits(left, right, 16, 0x0000ffff);
    exchange_bits(right, left, 2, 0x33333333);
    exchange_bits(right, left, 8, 0x00ff00ff);
    right = rotate_left(right, 1);
    exchange_bits(left, right, 0, 0xaaaaaaaa);
    left = rotate_left(left, 1);
  }

  GPUCRYPT_FN static void permute_out(uint32_t& left, uint32_t& right) {
    left = rotate_right(left, 1);
    exchange_bits(left, right, 0, 0xaaaaaaaa);
    right = rotate_right(right, 1);
    exchange_bits(right, left, 8, 0x00ff00ff);
    exchange_bits(right, left, 2, 0x33333333);
    exchange_bits(left, right, 16, 0x0000ffff);
    exchange_bits(left, right, 4, 0x0f0f0f0f);
  }
};

using Des = DeviceCipher<DesRounds>;

GPUCRYPT_KERNEL(des_ecb, Ecb<Des>);
GPUCRYPT_KERNEL(des_cbc_decrypt, CbcDecrypt<Des>);
GPUCRYPT_KERNEL(des_cbc_encrypt_batch, CbcEncryptBatch<Des>);
GPUCRYPT_KERNEL(des_cfb_decrypt, CfbDecrypt<Des>);

#ifndef __CUDACC__
namespace {

// The standard's tables. A row of an S-box is 16 hexadecimal digits.
constexpr uint64_t boxes[8][4] = {
    {0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50, 0xfc8249175b3ea06d},
    {0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f, 0xd8a13f42b67c05e9},
    {0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7, 0x1ad069874fe3b52c},
    {0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284, 0x3f06a1d8945bc72e},
    {0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e, 0xb8c71e2d6f09a453},
    {0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6, 0x432c95fabe17608d},
    {0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592, 0x6bd814a7950fe23c},
    {0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358, 0x21e74a8dfc90356b}};
constexpr uint8_t permutation[] = {16, 7, 20, 21, 29, 12, 28, 17, 1,  15, 23, 26, 5,  18, 31, 10,
                                   2,  8, 24, 14, 32, 27, 3,  9,  19, 13, 30, 6,  22, 11, 4,  25};
constexpr uint8_t choice_1[] = {57, 49, 41, 33, 25, 17, 9,  1,  58, 50, 42, 34, 26, 18,
                                10, 2,  59, 51, 43, 35, 27, 19, 11, 3,  60, 52, 44, 36,
                                63, 55, 47, 39, 31, 23, 15, 7,  62, 54, 46, 38, 30, 22,
                                14, 6,  61, 53, 45, 37, 29, 21, 13, 5,  28, 20, 12, 4};
constexpr uint8_t choice_2[] = {14, 17, 11, 24, 1,  5,  3,  28, 15, 6,  21, 10, 23, 19, 12, 4,
                                26, 8,  16, 7,  27, 20, 13, 2,  41, 52, 31, 37, 47, 55, 30, 40,
                                51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32};
constexpr uint8_t shifts[] = {1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1};

// The listed bits of a number `width` bits wide, whose top bit is bit 1.
template <size_t Count>
constexpr uint64_t pick_bits(uint64_t number, unsigned width, const uint8_t (&places)[Count]) {
  uint64_t picked = 0;
  for (const unsigned place : places) picked = picked << 1 | (number >> (width - place) & 1);
  return picked;
}

constexpr TableWords tables = tabulate([](unsigned table, unsigned byte) {
  const unsigned box = 2 * table + (byte >> 6 & 1);
  const uint64_t row = boxes[box][(byte >> 4 & 2) | (byte & 1)];
  const uint64_t image = row >> (60 - 4 * (byte >> 1 & 15)) & 15;
  return std::rotl<uint32_t>(pick_bits(image << (28 - 4 * box), 32, permutation), 1);
});

void expand_pass(const uint8_t* key, uint32_t* words) {
  constexpr uint64_t ends = 1 | 1 << 28;
  uint64_t halves = pick_bits(__builtin_bswap64(low_half(load_bytes(key, 0, 8))), 64, choice_1);
  for (const unsigned shift : shifts) {
    for (unsigned i = 0; i < shift; ++i) halves = (halves << 1 & ~ends) | (halves >> 27 & ends);
    const uint64_t round_key = pick_bits(halves, 56, choice_2);
    for (unsigned box = 0; box < 8; ++box) {
      words[box % 2] = words[box % 2] << 8 | box % 2 << 6 | (round_key >> (42 - 6 * box) & 63);
    }
    words += 2;
  }
}

// A key of 16 bytes uses its first half again for the third pass. Parity bits are ignored.
void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  const unsigned passes = size == 8 ? 1 : 3;
  for (unsigned pass = 0; pass < passes; ++pass) {
    uint32_t* words = schedule.words + pass * DesRounds::pass_words;
    expand_pass(key + 8 * pass % size, words);
    if (pass == 1) reverse_keys(words, DesRounds::pass_rounds, 2);
  }
  schedule.rounds = passes * DesRounds::pass_rounds;
  if (direction == Direction::decrypt) reverse_keys(schedule.words, schedule.rounds, 2);
}

}  // namespace

constexpr BlockCipher des = {
    .block_size = 8,
    .expand_key = expand_key,
    .encrypt_tables = {tables.data(), sizeof tables},
    .decrypt_tables = {tables.data(), sizeof tables},
    .crypt_on_host = crypt_on_host<DesRounds>,
    .ecb_encrypt = &des_ecb,
    .ecb_decrypt = &des_ecb,
    .cbc_decrypt = &des_cbc_decrypt,
    .cbc_encrypt_batch = &des_cbc_encrypt_batch,
    .cfb_decrypt = &des_cfb_decrypt,
};

// The key's size tells the two apart.
constexpr BlockCipher triple_des = des;
#endif

}  // namespace gpucrypt::kernels
