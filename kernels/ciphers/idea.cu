// IDEA (Lai and Massey, 1991), with no table and no branch. Decryption is encryption with other
// subkeys.
//
// A 16-bit value lives in the top half of a word, where sums wrap by themselves. The bottom half
// is garbage.
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

struct IdeaRounds {
  static constexpr unsigned block_size = 8;
  static constexpr unsigned rounds = 8;

  // A subkey that multiplies takes two words, and one that is added takes one.
  static constexpr unsigned round_words = 10;

  template <class Blocks, class Tables>
  GPUCRYPT_FN static void crypt(Blocks& blocks, const KeySchedule& key, const Tables& /*none*/) {
    // The other two quarters of each block.
    Blocks lower = blocks;
    lower.each([](uint32_t& b, uint32_t& d) {
      b <<= 16;
      d <<= 16;
    });
    GPUCRYPT_UNROLL
    for (unsigned r = 0; r < rounds; ++r) {
      const uint32_t* keys = key.words + r * round_words;
      blocks.each_with(lower, [&](uint32_t& a, uint32_t& c, uint32_t& b, uint32_t& d) {
        apply_keys(a, b, c, d, keys);
        const uint32_t e = multiply(a ^ c, keys + 6) & top;
        const uint32_t f = multiply((b ^ d) + e, keys + 8);
        a ^= f;
        c ^= f;
        b ^= e + f;
        d ^= e + f;
        exchange(b, c);
      });
    }
    blocks.each_with(lower, [&](uint32_t& a, uint32_t& c, uint32_t& b, uint32_t& d) {
      exchange(b, c);
      apply_keys(a, b, c, d, key.words + rounds * round_words);
      a = permute(a, b, 0x3276);
      c = permute(c, d, 0x3276);
    });
  }

  GPUCRYPT_FN static void apply_keys(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d,
                                     const uint32_t* keys) {
    a = multiply(a, keys);
    b += keys[2];
    c += keys[3];
    d = multiply(d, keys + 4);
  }

  // Multiplies modulo 65537, where 0 stands for 65536. The key is held as a 32-bit fraction of
  // 65537, so overflow does the reduction, and the last step scales the fraction back up.
  GPUCRYPT_FN static uint32_t multiply(uint32_t value, const uint32_t* key) {
    const uint32_t fraction = ((value - 0x10000) >> 16) * key[0] + key[1];
    return fraction + (fraction >> 16);
  }

  static constexpr uint32_t top = 0xffff0000;
};

class Idea {
 public:
  static constexpr unsigned block_size = IdeaRounds::block_size;
  static constexpr unsigned threads = 256;
  static constexpr unsigned blocks_per_sm = 4;
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN explicit Idea(const DeviceKey& key) : key_(key.schedule) {}

  GPUCRYPT_FN Unit operator()(const Unit& data) const {
    return crypt_unit<IdeaRounds, unit_size>(data, key_, nullptr);
  }

  GPUCRYPT_FN void finish() const {}

 private:
  const KeySchedule& key_;
};

GPUCRYPT_KERNEL(idea_ecb, Ecb<Idea>);
GPUCRYPT_KERNEL(idea_cbc_decrypt, CbcDecrypt<Idea>);
GPUCRYPT_KERNEL(idea_cbc_encrypt_batch, CbcEncryptBatch<Idea>);
GPUCRYPT_KERNEL(idea_cfb_decrypt, CfbDecrypt<Idea>);

#ifndef __CUDACC__
namespace {

using Multiplier = std::array<uint32_t, 2>;

// With the subkey as a number from -32768 to 32768, 65535 times it is its fraction to within half a
// unit. The second word adds back the 1 that multiply() takes off, and centres the error.
Multiplier multiplier_for(uint16_t subkey) {
  const int32_t number = static_cast<uint16_t>(subkey - 1) + 1;
  const int32_t centred = number - ((32768 - number) >> 31 & 65537);
  const uint32_t fraction = 65535U * centred;
  return {fraction, fraction + 32768 + (centred >> 1)};
}

// By Fermat, the power 65535: the product of 16 repeated squares.
uint16_t inverse(uint16_t subkey) {
  uint32_t square = uint32_t{subkey} << 16;
  uint32_t product = 1 << 16;
  for (unsigned bit = 0; bit < 16; ++bit) {
    const Multiplier multiplier = multiplier_for(square >> 16);
    product = IdeaRounds::multiply(product, multiplier.data());
    square = IdeaRounds::multiply(square, multiplier.data());
  }
  return product >> 16;
}

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  constexpr unsigned rounds = IdeaRounds::rounds;
  const Wiped<Unit> whole{load_big_endian(key, size)};
  const auto subkey = [&](unsigned round, unsigned place) -> uint16_t {
    const unsigned i = 6 * round + place;
    return rotate_left(whole, 25 * (i / 8) + 16 * (i % 8)).w[0] >> 16;
  };
  uint32_t* next = schedule.words;
  const auto multiplies = [&](uint16_t k) {
    next = std::copy_n(multiplier_for(k).data(), 2, next);
  };
  const auto adds = [&](uint32_t k) { *next++ = k << 16; };

  const bool forward = direction == Direction::encrypt;
  for (unsigned r = 0; r <= rounds; ++r) {
    if (forward) {
      multiplies(subkey(r, 0));
      adds(subkey(r, 1));
      adds(subkey(r, 2));
      multiplies(subkey(r, 3));
    } else {
      // The inner rounds exchange the middle quarters.
      const bool inner = r % rounds != 0;
      multiplies(inverse(subkey(rounds - r, 0)));
      adds(-subkey(rounds - r, inner ? 2 : 1));
      adds(-subkey(rounds - r, inner ? 1 : 2));
      multiplies(inverse(subkey(rounds - r, 3)));
    }
    if (r == rounds) break;
    multiplies(subkey(forward ? r : rounds - 1 - r, 4));
    multiplies(subkey(forward ? r : rounds - 1 - r, 5));
  }
  schedule.rounds = rounds;
}

}  // namespace

constexpr BlockCipher idea = {
    .block_size = 8,
    .expand_key = expand_key,
    .crypt_on_host = crypt_on_host<IdeaRounds>,
    .ecb_encrypt = &idea_ecb,
    .ecb_decrypt = &idea_ecb,
    .cbc_decrypt = &idea_cbc_decrypt,
    .cbc_encrypt_batch = &idea_cbc_encrypt_batch,
    .cfb_decrypt = &idea_cfb_decrypt,
};
#endif

}  // namespace gpucrypt::kernels
