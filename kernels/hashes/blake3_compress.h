// BLAKE3's compression function, over a word or a vector of words.
#pragma once

#include <utility>

#include "kernels/hashes/blake3.h"
#include "kernels/hashes/roots.h"
#include "kernels/hashes/wide_word.h"

namespace gpucrypt::kernels {

inline constexpr unsigned blake3_block_size = 64;
inline constexpr unsigned blake3_chunk_blocks = blake3_chunk_size / blake3_block_size;

inline constexpr uint32_t blake3_chunk_start = 1;
inline constexpr uint32_t blake3_chunk_end = 2;
inline constexpr uint32_t blake3_parent = 4;
inline constexpr uint32_t blake3_root = 8;

// The flags of block `index` of a chunk that has `blocks`.
GPUCRYPT_FN constexpr uint32_t blake3_chunk_flags(unsigned index, unsigned blocks) {
  return (index == 0 ? blake3_chunk_start : 0) | (index + 1 == blocks ? blake3_chunk_end : 0);
}

template <unsigned Index>
inline constexpr uint32_t blake3_iv_word = prime_root<2, Index> >> 32;

template <class Word = uint32_t>
GPUCRYPT_FN constexpr Array<Word, 8> blake3_iv() {
  return {{Word(blake3_iv_word<0>), Word(blake3_iv_word<1>), Word(blake3_iv_word<2>),
           Word(blake3_iv_word<3>), Word(blake3_iv_word<4>), Word(blake3_iv_word<5>),
           Word(blake3_iv_word<6>), Word(blake3_iv_word<7>)}};
}

// The word of the block that a round takes at `place`: the block is permuted after each round.
constexpr unsigned blake3_schedule(unsigned round, unsigned place) {
  constexpr unsigned source[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  for (; round != 0; --round) place = source[place];
  return place;
}

// The input of one compression.
template <class Word>
class Blake3Input {
 public:
  Array<Word, 8> chain;
  Array<Word, 16> block;
  Word counter_low;
  Word counter_high;
  Word size;
  Word flags;

  // Its first half is the next chaining value. Only the root's second half is used.
  GPUCRYPT_FN Array<Word, 16> output() const {
    return output(std::make_integer_sequence<unsigned, 8>());
  }

  GPUCRYPT_FN Array<Word, 8> next_chain() const {
    const Array<Word, 16> v = output();
    return {{v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]}};
  }

 private:
  template <unsigned... Index>
  GPUCRYPT_FN Array<Word, 16> output(std::integer_sequence<unsigned, Index...> /*eight*/) const {
    const Array<Word, 8> iv = blake3_iv<Word>();
    Array<Word, 16> v = {
        {chain[Index]..., iv[0], iv[1], iv[2], iv[3], counter_low, counter_high, size, flags}};
    mix_all(v, std::make_integer_sequence<unsigned, 7 * 8>());
    return {{(v[Index] ^ v[Index + 8])..., (v[Index + 8] ^ chain[Index])...}};
  }

  template <unsigned... Step>
  GPUCRYPT_FN void mix_all(Array<Word, 16>& v,
                           std::integer_sequence<unsigned, Step...> /*all*/) const {
    (mix<Step / 8, Step % 8>(v), ...);
  }

  // A round mixes the four columns, and then the four diagonals.
  template <unsigned Round, unsigned Line>
  GPUCRYPT_FN void mix(Array<Word, 16>& v) const {
    constexpr unsigned slant = Line / 4;
    constexpr unsigned first = blake3_schedule(Round, 2 * Line);
    constexpr unsigned second = blake3_schedule(Round, 2 * Line + 1);
    Word& a = v[Line % 4];
    Word& b = v[4 + (Line + slant) % 4];
    Word& c = v[8 + (Line + 2 * slant) % 4];
    Word& d = v[12 + (Line + 3 * slant) % 4];
    a = add_aside(b, add_aside(block[first], a));
    d = rotate_right(d ^ a, 16);
    c = add_aside(d, c);
    b = rotate_right(b ^ c, 12);
    a = add_aside(b, add_aside(block[second], a));
    d = rotate_right(d ^ a, 8);
    c = add_aside(d, c);
    b = rotate_right(b ^ c, 7);
  }
};

using Blake3Node = Blake3Input<uint32_t>;

template <class Word>
GPUCRYPT_FN Blake3Input<Word> blake3_parent_of(const Blake3Mode& mode,
                                               const Array<Word, 16>& children) {
  const Blake3Chain& key = mode.key;
  return {{{Word(key[0]), Word(key[1]), Word(key[2]), Word(key[3]), Word(key[4]), Word(key[5]),
            Word(key[6]), Word(key[7])}},
          children,
          Word(0),
          Word(0),
          Word(blake3_block_size),
          Word(blake3_parent | mode.flags)};
}

// Block `index` of the extendable output.
GPUCRYPT_FN Words<16> blake3_output_block(Blake3Node root, uint64_t index) {
  root.counter_low = low_word(index);
  root.counter_high = high_word(index);
  root.flags |= blake3_root;
  return root.output();
}

}  // namespace gpucrypt::kernels
