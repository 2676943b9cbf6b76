// SHA-256 and SHA-512 (FIPS 180-4). The other SHA-2 hashes only start elsewhere and give less.
#pragma once

#include <utility>

#include "kernels/hashes/merkle_damgard.h"
#include "kernels/hashes/roots.h"
#include "kernels/hashes/wide_word.h"
#include "kernels/platform/unroll.h"

namespace gpucrypt::kernels {

template <class Word, unsigned... Index>
constexpr Array<Word, sizeof...(Index)> sha2_constants(
    std::integer_sequence<unsigned, Index...> /*rounds*/) {
  return {{static_cast<Word>(prime_root<3, Index> >> (64 - 8 * sizeof(Word)))...}};
}

GPUCRYPT_TABLE auto sha256_constants =
    sha2_constants<uint32_t>(std::make_integer_sequence<unsigned, 64>());
GPUCRYPT_TABLE auto sha512_constants =
    sha2_constants<uint64_t>(std::make_integer_sequence<unsigned, 80>());

struct Sha256Words {
  using Word = uint32_t;
  static constexpr unsigned rounds = 64;

  GPUCRYPT_FN static Word constant(unsigned round) { return sha256_constants[round]; }
  GPUCRYPT_FN static Word get(const uint32_t* words, unsigned i) { return words[i]; }
  GPUCRYPT_FN static void set(uint32_t* words, unsigned i, Word word) { words[i] = word; }
  GPUCRYPT_FN static Word add(Word a, Word b) { return add_aside(a, b); }
  // Unlike rotate_right(), this can be folded.
  GPUCRYPT_FN static Word right(Word x, unsigned bits) { return x >> bits | x << (32 - bits); }

  GPUCRYPT_FN static Word sum0(Word x) { return right(x, 2) ^ right(x, 13) ^ right(x, 22); }
  GPUCRYPT_FN static Word sum1(Word x) { return right(x, 6) ^ right(x, 11) ^ right(x, 25); }
  GPUCRYPT_FN static Word sigma0(Word x) { return right(x, 7) ^ right(x, 18) ^ x >> 3; }
  GPUCRYPT_FN static Word sigma1(Word x) { return right(x, 17) ^ right(x, 19) ^ x >> 10; }
};

struct Sha512Words {
  using Word = uint64_t;
  static constexpr unsigned rounds = 80;

  GPUCRYPT_FN static Word constant(unsigned round) { return sha512_constants[round]; }

  GPUCRYPT_FN static Word get(const uint32_t* words, unsigned i) {
    return join_words(words[2 * i + 1], words[2 * i]);
  }

  GPUCRYPT_FN static void set(uint32_t* words, unsigned i, Word word) {
    words[2 * i] = high_word(word);
    words[2 * i + 1] = low_word(word);
  }

  GPUCRYPT_FN static Word add(Word a, Word b) { return a + b; }
  GPUCRYPT_FN static Word right(Word x, unsigned bits) { return rotate_wide_left(x, 64 - bits); }

  GPUCRYPT_FN static Word sum0(Word x) { return right(x, 28) ^ right(x, 34) ^ right(x, 39); }
  GPUCRYPT_FN static Word sum1(Word x) { return right(x, 14) ^ right(x, 18) ^ right(x, 41); }
  GPUCRYPT_FN static Word sigma0(Word x) { return right(x, 1) ^ right(x, 8) ^ x >> 7; }
  GPUCRYPT_FN static Word sigma1(Word x) { return right(x, 19) ^ right(x, 61) ^ x >> 6; }
};

// With `SteadyWords`, the compression is unrolled for a loop in which that many words at the start
// of the block never change, nor does the state, and the block ends in padding. The compiler then
// moves their part of the rounds and of the message schedule out of the loop.
template <class Family, unsigned SteadyWords = 0>
class Sha2Compression : Family {
  using Word = typename Family::Word;
  static constexpr bool is_unrolled = SteadyWords != 0;

 public:
  using State = Words<2 * sizeof(Word)>;
  using Block = Words<4 * sizeof(Word)>;

  GPUCRYPT_FN static void compress(State& state, Block& block) {
    Array<Word, 8> v;
    Array<Word, 16> w;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 8; ++i) v[i] = Family::get(state.words, i);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 16; ++i) w[i] = Family::get(block.words, i);
    if constexpr (is_unrolled) {
      GPUCRYPT_UNROLL
      for (unsigned first = 0; first < Family::rounds; first += 16) sixteen_rounds(v, w, first);
    } else {
      // Sixteen rounds at a time fit the instruction cache.
      GPUCRYPT_NO_UNROLL
      for (unsigned first = 0; first < Family::rounds; first += 16) sixteen_rounds(v, w, first);
    }
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 8; ++i)
      Family::set(state.words, i, Family::get(state.words, i) + v[i]);
  }

 private:
  // Only a plain sum can be folded. The others are hidden, or the compiler would merge them into
  // additions of three words, which take the logic unit.
  GPUCRYPT_FN static Word add(Word a, Word b, bool may_fold) {
    if constexpr (is_unrolled) return may_fold ? a + b : keep_in_register(Family::add(a, b));
    return Family::add(a, b);
  }

  GPUCRYPT_FN static void sixteen_rounds(Array<Word, 8>& v, Array<Word, 16>& w, unsigned first) {
    if (first != 0) expand(w, first == 16);
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < 16; ++i) {
      round(v, add(w[i], Family::constant(first + i), first == 0), first + i + 1 <= SteadyWords);
    }
  }

  GPUCRYPT_FN static void expand(Array<Word, 16>& w, bool may_fold) {
    const auto sum = [=](Word a, Word b) { return add(a, b, may_fold); };
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < 16; ++i) {
      w[i] = sum(Family::sigma1(w[(i + 14) % 16]),
                 sum(Family::sigma0(w[(i + 1) % 16]), sum(w[(i + 9) % 16], w[i])));
    }
  }

  GPUCRYPT_FN static void round(Array<Word, 8>& v, Word input, bool may_fold) {
    const auto sum = [=](Word a, Word b) { return add(a, b, may_fold); };
    const Word t1 = sum(Family::sum1(v[4]), sum(choose(v[4], v[5], v[6]), sum(v[7], input)));
    const Word t2 = sum(Family::sum0(v[0]), majority(v[0], v[1], v[2]));
    v = {{sum(t1, t2), v[0], v[1], v[2], sum(t1, v[3]), v[4], v[5], v[6]}};
  }
};

using Sha256 = MerkleDamgard<Sha2Compression<Sha256Words>>;
using Sha512 = MerkleDamgard<Sha2Compression<Sha512Words>>;

}  // namespace gpucrypt::kernels
