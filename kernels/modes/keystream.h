// A block cipher's keystream, for CTR and GCM.
#pragma once

#include "kernels/modes/block_cipher.h"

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

template <class Cipher>
concept CachesCounters = requires {
  typename Cipher::CounterCache;
};

// Such counters mostly differ in byte 14 alone, so a cipher with a CounterCache skips most of its
// first rounds. What is left of them is shared by a group: `Size` blocks, 256 / Size apart, whose
// counters differ in byte 15 alone. The branch depends on the counter, which is public.
template <CachesCounters Cipher, CounterWidth Width, unsigned Size>
class GroupKeystream {
 public:
  static constexpr unsigned spacing = 256 / Size;

  GPUCRYPT_FN GroupKeystream(const Cipher& cipher, const Unit& first)
      : cipher_(cipher), first_(first) {}

  // The blocks of a group, from `block` on and round again. If there are several, the first
  // counter must end in a zero byte.
  GPUCRYPT_FN static uint32_t member(uint32_t block, unsigned index) {
    return (block & ~255U) | ((block + index * spacing) & 255);
  }

  // Goes to a group, for `Size` calls of next().
  GPUCRYPT_FN void seek(uint32_t block) {
    const uint32_t low = (byte_swap(first_.w[3]) & 0xffff) + block;
    if (low >> 16 != carries_) {
      carries_ = low >> 16;
      cache_ = cipher_.cache_counter(add_to_counter<Width>(first_, block));
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < Size; ++i) own_[i] = cipher_.part_of_15(cache_, low + i * spacing);
    }
    common_ = cipher_.part_of_14(cache_, low);
  }

  // The blocks take turns at the front, because registers cannot be indexed.
  GPUCRYPT_FN Unit next() {
    const Unit front = own_[0];
    GPUCRYPT_UNROLL
    for (unsigned i = 1; i < Size; ++i) own_[i - 1] = own_[i];
    own_[Size - 1] = front;
    return cipher_.finish_counter(front ^ common_);
  }

 private:
  const Cipher& cipher_;
  const Unit& first_;
  uint32_t carries_ = ~0U;
  typename Cipher::CounterCache cache_{};
  Unit own_[Size]{};
  Unit common_{};
};

template <CachesCounters Cipher, CounterWidth Width>
class Keystream<Cipher, Width> {
 public:
  GPUCRYPT_FN Keystream(const Cipher& cipher, const Unit& first) : single_(cipher, first) {}

  GPUCRYPT_FN Unit at(uint32_t block) {
    single_.seek(block);
    return single_.next();
  }

 private:
  GroupKeystream<Cipher, Width, 1> single_;
};

// The keystream of 12 bytes of nonce and a 32-bit counter, for a thread whose blocks lie close.
template <class Cipher>
class NonceKeystream {
 public:
  GPUCRYPT_FN void start(const Unit& nonce) { nonce_ = nonce; }

  GPUCRYPT_FN Unit at(const Cipher& cipher, uint32_t counter) const {
    return cipher({{nonce_.w[0], nonce_.w[1], nonce_.w[2], byte_swap(counter)}});
  }

 private:
  Unit nonce_{};
};

template <CachesCounters Cipher>
class NonceKeystream<Cipher> {
 public:
  GPUCRYPT_FN void start(const Unit& nonce) {
    nonce_ = nonce;
    cached_ = ~0U;
  }

  GPUCRYPT_FN Unit at(const Cipher& cipher, uint32_t counter) {
    if ((counter ^ cached_) >> 8 != 0) {
      if ((counter ^ cached_) >> 16 != 0) {
        cache_ =
            cipher.cache_counter({{nonce_.w[0], nonce_.w[1], nonce_.w[2], byte_swap(counter)}});
      }
      common_ = cipher.part_of_14(cache_, counter);
      cached_ = counter;
    }
    return cipher.finish_counter(cipher.part_of_15(cache_, counter) ^ common_);
  }

 private:
  Unit nonce_{};
  uint32_t cached_ = ~0U;  // no page is long enough for a counter near this
  typename Cipher::CounterCache cache_{};
  Unit common_{};
};

}  // namespace gpucrypt::kernels
