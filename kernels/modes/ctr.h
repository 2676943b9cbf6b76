#pragma once

#include "kernels/block_cipher.h"

namespace gpucrypt::kernels {

enum class CounterWidth { bits_32, bits_128 };

// The big-endian counter block `blocks` after `first`.
template <CounterWidth Width>
GPUCRYPT_FN Unit add_to_counter(const Unit& first, uint64_t blocks) {
  Unit number = reverse_bytes(first);
  if constexpr (Width == CounterWidth::bits_32) {
    number.w[0] += static_cast<uint32_t>(blocks);
  } else {
    const uint64_t low = low_half(number) + blocks;
    number = join_halves(low, high_half(number) + (low < blocks ? 1 : 0));
  }
  return reverse_bytes(number);
}

// One thread's keystream. The blocks that it asks for must be multiples of 256 apart.
template <class Cipher, CounterWidth Width>
class Keystream {
 public:
  GPUCRYPT_FN Keystream(const Cipher& cipher, const Unit& first) : cipher_(cipher), first_(first) {}

  GPUCRYPT_FN Unit at(uint32_t block) { return cipher_(add_to_counter<Width>(first_, block)); }

 private:
  const Cipher& cipher_;
  const Unit& first_;
};

// Such counters mostly differ in byte 14 alone, and a cipher with a CounterCache can then skip most
// of its first rounds. The branch depends on the counter, which is public.
template <class Cipher, CounterWidth Width>
requires requires { typename Cipher::CounterCache; }
class Keystream<Cipher, Width> {
 public:
  GPUCRYPT_FN Keystream(const Cipher& cipher, const Unit& first) : cipher_(cipher), first_(first) {}

  GPUCRYPT_FN Unit at(uint32_t block) {
    const uint32_t low = (byte_swap(first_.w[3]) & 0xffff) + block;
    if (low >> 16 != carries_) {
      carries_ = low >> 16;
      cache_ = cipher_.cache_counter(add_to_counter<Width>(first_, block));
    }
    return cipher_.finish_counter(cache_, low);
  }

 private:
  const Cipher& cipher_;
  const Unit& first_;
  uint32_t carries_ = ~0U;
  typename Cipher::CounterCache cache_{};
};

template <class Cipher>
struct Ctr : ModeOver<Cipher> {
  static_assert(Cipher::block_size == 16 && Cipher::threads % 256 == 0);

  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Units units(params.span);
    const Range range = share_of(units.count(), block_index(), block_count(), Cipher::threads);
    Cipher cipher(params.key);
    Keystream<Cipher, CounterWidth::bits_128> keystream(cipher, params.iv);
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = range.begin + thread_index(); i < range.end; i += Cipher::threads) {
      const Unit data = units.load(i);
      units.store(i, data ^ keystream.at(i));
    }
    cipher.finish();
  }
};

}  // namespace gpucrypt::kernels
