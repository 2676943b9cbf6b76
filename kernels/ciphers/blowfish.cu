// Blowfish (Schneier, 1993). Decryption is encryption with the subkeys backwards.
#include "kernels/ciphers/blowfish.h"

#include <atomic>
#include <memory>

#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

struct BlowfishRounds {
  static constexpr unsigned block_size = 8;
  static constexpr unsigned rounds = 16;
  static constexpr unsigned subkeys = rounds + 2;

  template <class Blocks, class Tables>
  GPUCRYPT_FN static void crypt(Blocks& blocks, const KeySchedule& key, const Tables& tables) {
    crypt_with(blocks, key.words, tables);
  }

  template <class Blocks, class Tables>
  GPUCRYPT_FN static void crypt_with(Blocks& blocks, const uint32_t* keys, const Tables& tables) {
    const auto f = [&](uint32_t half) {
      const Unit e = tables.commuting_entries(half);
      return ((e.w[0] + e.w[1]) ^ e.w[2]) + e.w[3];
    };
    blocks.each([&](uint32_t& left, uint32_t& /*right*/) { left ^= keys[0]; });
    GPUCRYPT_UNROLL
    for (unsigned r = 1; r <= rounds; r += 2) {
      blocks.each([&](uint32_t& left, uint32_t& right) { right = right ^ keys[r] ^ f(left); });
      blocks.each([&](uint32_t& left, uint32_t& right) { left = left ^ keys[r + 1] ^ f(right); });
    }
    blocks.each([&](uint32_t& left, uint32_t& right) {
      right ^= keys[rounds + 1];
      exchange(left, right);
    });
  }
};

using Blowfish = DeviceCipher<BlowfishRounds, WordTables<1, Secrecy::secret>>;
using CompactBlowfish = DeviceCipher<BlowfishRounds, WordTables<2, Secrecy::secret>>;

GPUCRYPT_KERNEL(blowfish_ecb_compact, Ecb<CompactBlowfish>);
GPUCRYPT_KERNEL(blowfish_cbc_decrypt_compact, CbcDecrypt<CompactBlowfish>);
GPUCRYPT_KERNEL(blowfish_cfb_decrypt_compact, CfbDecrypt<CompactBlowfish>);
GPUCRYPT_KERNEL(blowfish_cbc_encrypt_batch, CbcEncryptBatch<CompactBlowfish>);

GPUCRYPT_KERNEL_OR(blowfish_ecb, &blowfish_ecb_compact, Ecb<Blowfish>);
GPUCRYPT_KERNEL_OR(blowfish_cbc_decrypt, &blowfish_cbc_decrypt_compact, CbcDecrypt<Blowfish>);
GPUCRYPT_KERNEL_OR(blowfish_cfb_decrypt, &blowfish_cfb_decrypt_compact, CfbDecrypt<Blowfish>);

#ifndef __CUDACC__
namespace {

constexpr unsigned box_words = std::tuple_size_v<TableWords>;

// Enough for the subkeys and the boxes, and one more to absorb rounding. The top limb is first.
using Fraction = std::array<uint64_t, (BlowfishRounds::subkeys + box_words) / 2 + 1>;

// Gosper's series: pi = x(1), where x(k) = 5k - 2 + x(k + 1) k (2k - 1) / (3 (3k + 1) (3k + 2)).
// Each term is worth over 3.75 bits, so the inner ones need few limbs, and two fit one step.
Fraction compute_pi() {
  using Wide = unsigned __int128;
  const auto above = [](uint64_t k) { return k * (2 * k - 1); };
  const auto below = [](uint64_t k) { return 3 * (3 * k + 1) * (3 * k + 2); };
  constexpr unsigned steps_per_limb = 9;
  Fraction fraction{};
  uint64_t whole = 0;
  for (size_t step = steps_per_limb * fraction.size(); step-- > 0;) {
    const size_t limbs = fraction.size() - step / steps_per_limb;
    const uint64_t k = 2 * step + 1;
    const uint64_t factor = above(k) * above(k + 1);
    const uint64_t divisor = below(k) * below(k + 1);
    Wide carry = 0;
    for (size_t i = limbs; i-- > 0; carry >>= 64) {
      carry += Wide{fraction[i]} * factor;
      fraction[i] = carry;
    }
    carry += Wide{whole} * factor + Wide{5 * k + 3} * above(k) * below(k + 1);
    whole = 5 * k - 2 + carry / divisor;
    uint64_t rest = carry % divisor;
    for (size_t i = 0; i < limbs; ++i) {
      const uint64_t limb = fraction[i];
      fraction[i] = (Wide{rest} << 64 | limb) / divisor;
      rest = limb - fraction[i] * divisor;
    }
  }
  return fraction;
}

// Computed at first use. A lock here could be inherited, held, by a forked child.
const Fraction& pi_fraction() {
  static std::atomic<const Fraction*> shared = nullptr;
  const Fraction* known = shared;
  if (known != nullptr) return *known;
  auto computed = std::make_unique<const Fraction>(compute_pi());
  return shared.compare_exchange_strong(known, computed.get()) ? *computed.release() : *known;
}

uint32_t pi_word(const Fraction& pi, unsigned i) { return pi[i / 2] >> (i % 2 == 0 ? 32 : 0); }

// As in OpenSSL, key bytes after the 72nd have no effect.
__attribute__((flatten)) void expand_key(const uint8_t* key, size_t size, Direction direction,
                                         KeySchedule& schedule, uint32_t* boxes) {
  constexpr unsigned subkeys = BlowfishRounds::subkeys;
  const auto word = [&](unsigned i) -> uint32_t& {
    return i < subkeys ? schedule.words[i] : boxes[i - subkeys];
  };
  const Fraction& pi = pi_fraction();
  for (unsigned i = 0; i < subkeys + box_words; ++i) word(i) = pi_word(pi, i);
  for (unsigned i = 0; i < 4 * subkeys; ++i) {
    word(i / 4) ^= uint32_t{key[i % size]} << (24 - 8 * (i % 4));
  }
  Wiped<SmallBlocks<1>> block{};
  for (unsigned i = 0; i < subkeys + box_words; i += 2) {
    BlowfishRounds::crypt(block, schedule, HostTables(boxes));
    word(i) = block.words.w[0];
    word(i + 1) = block.words.w[1];
  }
  if (direction == Direction::decrypt) reverse_keys(schedule.words, subkeys, 1);
  schedule.rounds = BlowfishRounds::rounds;
}

}  // namespace

void blowfish_initial_state(uint32_t* state) {
  const Fraction& pi = pi_fraction();
  for (unsigned i = 0; i < blowfish_state_words; ++i) state[i] = pi_word(pi, i);
}

__attribute__((flatten)) void blowfish_encrypt_words(const uint32_t* state, uint32_t* block) {
  SmallBlocks<1> blocks{};
  blocks.words.w[0] = block[0];
  blocks.words.w[1] = block[1];
  BlowfishRounds::crypt_with(blocks, state, HostTables(state + blowfish_subkeys));
  block[0] = blocks.words.w[0];
  block[1] = blocks.words.w[1];
}

constexpr BlockCipher blowfish = {
    .block_size = 8,
    .expand_key = expand_key,
    .secret_table_words = box_words,
    .crypt_on_host = crypt_on_host<BlowfishRounds>,
    .ecb_encrypt = &blowfish_ecb,
    .ecb_decrypt = &blowfish_ecb,
    .cbc_decrypt = &blowfish_cbc_decrypt,
    .cbc_encrypt_batch = &blowfish_cbc_encrypt_batch,
    .cfb_decrypt = &blowfish_cfb_decrypt,
};
#endif

}  // namespace gpucrypt::kernels
