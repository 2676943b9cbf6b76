// CAST5, also called CAST-128 (RFC 2144).
#include "kernels/ciphers/cast5_boxes.h"
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

// Round r's masking key is words[2 * r], and its rotation the next word, in both directions.
template <Direction Way>
struct Cast5Rounds {
  static constexpr unsigned block_size = 8;

  template <class Blocks, class Tables>
  GPUCRYPT_FN static void crypt(Blocks& blocks, const KeySchedule& key, const Tables& tables) {
    if constexpr (Way == Direction::encrypt) {
      rounds<0, 12>(blocks, key, tables);
      if (key.rounds > 12) rounds<12, 16>(blocks, key, tables);
    } else {
      if (key.rounds > 12) rounds<12, 16>(blocks, key, tables);
      rounds<0, 12>(blocks, key, tables);
    }
    blocks.each([](uint32_t& left, uint32_t& right) { exchange(left, right); });
  }

  template <unsigned Begin, unsigned End, class Blocks, class Tables>
  GPUCRYPT_FN static void rounds(Blocks& blocks, const KeySchedule& key, const Tables& tables) {
    if constexpr (Begin < End) {
      constexpr bool forward = Way == Direction::encrypt;
      constexpr unsigned round = forward ? Begin : End - 1;
      blocks.each([&](uint32_t& left, uint32_t& right) {
        left ^= f<round % 3>(right, key.words[2 * round], key.words[2 * round + 1], tables);
        exchange(left, right);
      });
      rounds<forward ? Begin + 1 : Begin, forward ? End : End - 1>(blocks, key, tables);
    }
  }

  template <unsigned Type, class Tables>
  GPUCRYPT_FN static uint32_t f(uint32_t half, uint32_t mask, uint32_t rotation,
                                const Tables& tables) {
    if constexpr (Type == 0) {
      const Unit e = tables.commuting_entries(rotate_left(mask + half, rotation));
      return (e.w[0] ^ e.w[1]) - e.w[2] + e.w[3];
    } else if constexpr (Type == 1) {
      const Unit e = tables.entries(rotate_left(mask ^ half, rotation));
      return (e.w[0] - e.w[1] + e.w[2]) ^ e.w[3];
    } else {
      const Unit e = tables.commuting_entries(rotate_left(mask - half, rotation));
      return ((e.w[0] + e.w[1]) ^ e.w[2]) - e.w[3];
    }
  }
};

using Cast5Encrypt = DeviceCipher<Cast5Rounds<Direction::encrypt>, WordTables<1>>;
using Cast5Decrypt = DeviceCipher<Cast5Rounds<Direction::decrypt>, WordTables<1>>;
using CompactCast5Encrypt = DeviceCipher<Cast5Rounds<Direction::encrypt>, WordTables<2>>;
using CompactCast5Decrypt = DeviceCipher<Cast5Rounds<Direction::decrypt>, WordTables<2>>;

GPUCRYPT_KERNEL(cast5_ecb_encrypt_compact, Ecb<CompactCast5Encrypt>);
GPUCRYPT_KERNEL(cast5_ecb_decrypt_compact, Ecb<CompactCast5Decrypt>);
GPUCRYPT_KERNEL(cast5_cbc_decrypt_compact, CbcDecrypt<CompactCast5Decrypt>);
GPUCRYPT_KERNEL(cast5_cfb_decrypt_compact, CfbDecrypt<CompactCast5Encrypt>);
GPUCRYPT_KERNEL(cast5_cbc_encrypt_batch, CbcEncryptBatch<CompactCast5Encrypt>);

GPUCRYPT_KERNEL_OR(cast5_ecb_encrypt, &cast5_ecb_encrypt_compact, Ecb<Cast5Encrypt>);
GPUCRYPT_KERNEL_OR(cast5_ecb_decrypt, &cast5_ecb_decrypt_compact, Ecb<Cast5Decrypt>);
GPUCRYPT_KERNEL_OR(cast5_cbc_decrypt, &cast5_cbc_decrypt_compact, CbcDecrypt<Cast5Decrypt>);
GPUCRYPT_KERNEL_OR(cast5_cfb_decrypt, &cast5_cfb_decrypt_compact, CfbDecrypt<Cast5Encrypt>);

#ifndef __CUDACC__
namespace {

// Tells crypt_either_way the direction; the kernels have theirs built in.
constexpr unsigned direction_word = 32;

void crypt_either_way(const DeviceKey& key, const uint8_t* in, uint8_t* out, size_t blocks) {
  if (static_cast<Direction>(key.schedule.words[direction_word]) == Direction::encrypt) {
    crypt_on_host<Cast5Rounds<Direction::encrypt>>(key, in, out, blocks);
  } else {
    crypt_on_host<Cast5Rounds<Direction::decrypt>>(key, in, out, blocks);
  }
}

// The key schedule works on two values, x and z, and makes each from the other in turn. In these
// recipes a hexadecimal digit names a byte of one of them.
struct NewWord {
  uint8_t old_word;
  uint16_t bytes;  // for S5 to S8: of the old value for the first word, then of the new one
  uint8_t extra;   // of the old value
};

constexpr NewWord new_words[2][4] = {
    {{0, 0xdfce, 0x8}, {2, 0x0213, 0xa}, {3, 0x7654, 0x9}, {1, 0xa9b8, 0xb}},
    {{2, 0x5746, 0x0}, {0, 0x0213, 0x2}, {1, 0x7654, 0x1}, {3, 0xa9b8, 0x3}}};
constexpr unsigned extra_boxes[4] = {2, 3, 0, 1};

// Four bytes for S5 to S8, then one for the box with the subkey's own number.
constexpr uint32_t subkey_bytes[4][4] = {{0x89762, 0xab546, 0xcd329, 0xef10c},
                                         {0x32cd8, 0x10efd, 0x76893, 0x54ab7},
                                         {0x32cd9, 0x10efc, 0x76892, 0x54ab6},
                                         {0x89763, 0xab547, 0xcd328, 0xef10d}};

uint32_t key_box(unsigned box, const Unit& value, unsigned byte) {
  return cast5_key_boxes[256 * box + (value.w[byte / 4] >> (24 - 8 * (byte % 4)) & 0xff)];
}

uint32_t key_boxes(const Unit& value, unsigned bytes) {
  uint32_t sum = 0;
  for (unsigned box = 0; box < 4; ++box) sum ^= key_box(box, value, bytes >> (12 - 4 * box) & 15);
  return sum;
}

// As in OpenSSL, key bytes after the 16th have no effect.
void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  Wiped<std::array<Unit, 2>> values{{load_big_endian(key, size)}};
  for (unsigned step = 0; step < 8; ++step) {
    const Unit& old = values[step % 2];
    Unit& next = values[1 - step % 2];
    for (unsigned i = 0; i < 4; ++i) {
      const NewWord& recipe = new_words[step % 2][i];
      next.w[i] = old.w[recipe.old_word] ^ key_boxes(i == 0 ? old : next, recipe.bytes) ^
                  key_box(extra_boxes[i], old, recipe.extra);
    }
    // Sixteen masking keys come first, then sixteen rotations.
    for (unsigned i = 0; i < 4; ++i) {
      const uint32_t bytes = subkey_bytes[step % 4][i];
      const uint32_t subkey = key_boxes(next, bytes >> 4) ^ key_box(i, next, bytes & 15);
      schedule.words[2 * (step % 4 * 4 + i) + step / 4] = step < 4 ? subkey : subkey % 32;
    }
  }
  schedule.words[direction_word] = static_cast<uint32_t>(direction);
  schedule.rounds = size <= 10 ? 12 : 16;
}

}  // namespace

constexpr BlockCipher cast5 = {
    .block_size = 8,
    .expand_key = expand_key,
    .encrypt_tables = {cast5_round_boxes.data(), sizeof cast5_round_boxes},
    .decrypt_tables = {cast5_round_boxes.data(), sizeof cast5_round_boxes},
    .crypt_on_host = crypt_either_way,
    .ecb_encrypt = &cast5_ecb_encrypt,
    .ecb_decrypt = &cast5_ecb_decrypt,
    .cbc_decrypt = &cast5_cbc_decrypt,
    .cbc_encrypt_batch = &cast5_cbc_encrypt_batch,
    .cfb_decrypt = &cast5_cfb_decrypt,
};
#endif

}  // namespace gpucrypt::kernels
