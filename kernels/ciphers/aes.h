// AES (FIPS 197). One set of kernels serves all three key sizes.
#pragma once

#include "kernels/ciphers/gf256.h"
#include "kernels/modes/block_cipher.h"
#include "kernels/platform/tables.h"

namespace gpucrypt::kernels {

using AesField = Gf256<0x1b>;

// The S-box on each byte of a word.
GPUCRYPT_FN constexpr uint32_t aes_substitute(uint32_t bytes) {
  const uint32_t b = AesField::invert(bytes);
  return b ^ rotate_bytes(b, 1) ^ rotate_bytes(b, 2) ^ rotate_bytes(b, 3) ^ rotate_bytes(b, 4) ^
         0x63636363;
}

// Round key r is at words[4 * r], but the last is always here, so that no index depends on the
// key's size.
inline constexpr unsigned aes_last_key = 4 * 14;

// Follows a key of `key_words` words with the rest of its round keys.
template <class Substitute>
GPUCRYPT_FN void aes_extend_key(uint32_t* words, unsigned key_words, const Substitute& substitute) {
  uint32_t round_constant = 1;
  GPUCRYPT_UNROLL
  for (unsigned i = key_words; i < 4 * (key_words + 7); ++i) {
    uint32_t word = words[i - 1];
    if (i % key_words == 0) {
      word = substitute(rotate_right(word, 8)) ^ round_constant;
      round_constant = AesField::twice(round_constant);
    } else if (key_words == 8 && i % 8 == 4) {
      word = substitute(word);
    }
    words[i] = words[i - key_words] ^ word;
  }
}

// `Count` is 4, or 2 for cards with little shared memory, which rotate to get the other two tables.
template <Direction Way, unsigned Count, unsigned Threads = 1024>
class Aes {
 public:
  static constexpr unsigned block_size = 16;
  static constexpr unsigned threads = Threads;
  static constexpr unsigned blocks_per_sm = 1;
  static constexpr unsigned shared_bytes = LaneTables<Count>::shared_bytes;

  GPUCRYPT_FN explicit Aes(const DeviceKey& key) : key_(key.schedule) {
    LaneTables<Count>::template fill<threads>(key.tables);
    sync_block();
  }

  GPUCRYPT_FN Unit operator()(const Unit& block) const { return from_round<1>(block ^ key(0)); }
  GPUCRYPT_FN void finish() const {}

  // The S-box, or its inverse, on each byte of a word.
  GPUCRYPT_FN uint32_t substitute(uint32_t word) const {
    return substituted(tables_.template at<0, 0>(word), tables_.template at<0, 1>(word),
                       tables_.template at<0, 2>(word), tables_.template at<0, 3>(word));
  }

  // Rounds 1 and 2 of a counter, but for its last two bytes. Byte 15 reaches only column 0 of the
  // first round, and byte 14 only column 1, so the state after both is part_of_15 ^ part_of_14.
  struct CounterCache {
    uint32_t column_0;
    uint32_t column_1;
    Unit rest;
  };

  GPUCRYPT_FN CounterCache cache_counter(const Unit& counter) const {
    const Unit start = counter ^ key(0);
    const Unit first = round(start, key(1));
    return {first.w[0] ^ term<3>(start.w[3]), first.w[1] ^ term<2>(start.w[3]),
            key(2) ^ spread<2>(first.w[2]) ^ spread<3>(first.w[3])};
  }

  // The low 16 bits of `low` are the counter's.
  GPUCRYPT_FN Unit part_of_15(const CounterCache& cache, uint32_t low) const {
    return cache.rest ^ spread<0>(cache.column_0 ^ term<3>((low << 24) ^ key_.words[3]));
  }
  GPUCRYPT_FN Unit part_of_14(const CounterCache& cache, uint32_t low) const {
    return spread<1>(cache.column_1 ^ term<2>((low << 8) ^ key_.words[3]));
  }

  GPUCRYPT_FN Unit finish_counter(const Unit& state) const { return from_round<3>(state); }

 private:
  // ShiftRows: the column from which `row` of `column` comes.
  GPUCRYPT_FN static constexpr unsigned source(unsigned column, unsigned row) {
    return (Way == Direction::encrypt ? column + row : column + 4 - row) % 4;
  }

  GPUCRYPT_FN Unit key(unsigned round) const {
    const uint32_t* words = key_.words + 4 * round;
    return {{words[0], words[1], words[2], words[3]}};
  }

  // What byte `Row` of a column adds to the column that it moves to.
  template <unsigned Row>
  GPUCRYPT_FN uint32_t term(uint32_t column) const {
    const uint32_t entry = tables_.template at<Row % Count, Row>(column);
    return Row < Count ? entry : rotate_left(entry, 16);
  }

  // What one column adds to the next round of encryption.
  template <unsigned Column>
  GPUCRYPT_FN Unit spread(uint32_t column) const {
    return {{term<Column>(column), term<(Column + 3) % 4>(column), term<(Column + 2) % 4>(column),
             term<(Column + 1) % 4>(column)}};
  }

  GPUCRYPT_FN Unit round(const Unit& state, const Unit& key) const {
    Unit next;
    GPUCRYPT_UNROLL
    for (unsigned c = 0; c < 4; ++c) {
      const uint32_t far = tables_.template at<2 % Count, 2>(state.w[source(c, 2)]) ^
                           tables_.template at<3 % Count, 3>(state.w[source(c, 3)]);
      next.w[c] = (Count == 4 ? far : rotate_left(far, 16)) ^ key.w[c] ^ term<0>(state.w[c]) ^
                  term<1>(state.w[source(c, 1)]);
    }
    return next;
  }

  GPUCRYPT_FN Unit last_round(const Unit& state) const {
    Unit next;
    GPUCRYPT_UNROLL
    for (unsigned c = 0; c < 4; ++c) {
      next.w[c] = key_.words[aes_last_key + c] ^
                  substituted(tables_.template at<0, 0>(state.w[c]),
                              tables_.template at<0, 1>(state.w[source(c, 1)]),
                              tables_.template at<0, 2>(state.w[source(c, 2)]),
                              tables_.template at<0, 3>(state.w[source(c, 3)]));
    }
    return next;
  }

  // Recovers four S-box outputs from entries of table 0, which saves a table.
  GPUCRYPT_FN static uint32_t substituted(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    if constexpr (Way == Direction::encrypt) {
      // An entry is the output times (2, 1, 1, 3).
      return permute(permute(a, b, 0x0051), permute(c, d, 0x0051), 0x5410);
    }
    // An entry is the output times (14, 9, 13, 11), and these add up to 1.
    const uint32_t ab = permute(a, b, 0x5140) ^ permute(a, b, 0x7362);
    const uint32_t cd = permute(c, d, 0x5140) ^ permute(c, d, 0x7362);
    return permute(ab, cd, 0x5410) ^ permute(ab, cd, 0x7632);
  }

  template <unsigned First>
  GPUCRYPT_FN Unit from_round(Unit state) const {
    GPUCRYPT_UNROLL
    for (unsigned r = First; r < 10; ++r) state = round(state, key(r));
    if (key_.rounds > 10) state = round(round(state, key(10)), key(11));
    if (key_.rounds > 12) state = round(round(state, key(12)), key(13));
    return last_round(state);
  }

  const KeySchedule& key_;
  LaneTables<Count> tables_;
};

using AesEncrypt = Aes<Direction::encrypt, 4>;
using AesDecrypt = Aes<Direction::decrypt, 4>;
using CompactAesEncrypt = Aes<Direction::encrypt, 2>;
using CompactAesDecrypt = Aes<Direction::decrypt, 2>;

}  // namespace gpucrypt::kernels
