// Makes a cipher for the device, and one for the CPU, from a type that has only the rounds:
//   block_size
//   static void crypt(State& state, const KeySchedule& key, const Tables& tables)
// Words are big-endian, as in the standards. The state of a 16-byte cipher is a Unit, and that of
// an 8-byte cipher is SmallBlocks.
#pragma once

#include <cstring>

#include "kernels/ciphers/word_tables.h"
#include "kernels/modes/block_cipher.h"

namespace gpucrypt::kernels {

GPUCRYPT_FN Unit swap_each_word(const Unit& u) {
  return {{byte_swap(u.w[0]), byte_swap(u.w[1]), byte_swap(u.w[2]), byte_swap(u.w[3])}};
}

GPUCRYPT_FN Unit unit_of(const uint32_t* words) {
  return {{words[0], words[1], words[2], words[3]}};
}

GPUCRYPT_FN void exchange(uint32_t& a, uint32_t& b) {
  const uint32_t old_a = a;
  a = b;
  b = old_a;
}

// One or two 8-byte blocks. Two go through each round side by side, to hide each other's latency.
template <unsigned Count>
struct SmallBlocks {
  // Calls `step(left, right)` on each block.
  template <class Step>
  GPUCRYPT_FN void each(Step step) {
    step(words.w[0], words.w[1]);
    if constexpr (Count == 2) step(words.w[2], words.w[3]);
  }

  // Likewise, with the same block's two words in `other` as well.
  template <class Step>
  GPUCRYPT_FN void each_with(SmallBlocks& other, Step step) {
    step(words.w[0], words.w[1], other.words.w[0], other.words.w[1]);
    if constexpr (Count == 2) step(words.w[2], words.w[3], other.words.w[2], other.words.w[3]);
  }

  Unit words;
};

// The first `Size` bytes of `data`, which are whole blocks.
template <class Rounds, unsigned Size, class Tables>
GPUCRYPT_FN Unit crypt_unit(const Unit& data, const KeySchedule& key, const Tables& tables) {
  if constexpr (Rounds::block_size == 16) {
    Unit state = swap_each_word(data);
    Rounds::crypt(state, key, tables);
    return swap_each_word(state);
  } else {
    SmallBlocks<Size / 8> state{swap_each_word(data)};
    Rounds::crypt(state, key, tables);
    return swap_each_word(state.words);
  }
}

// The traits type of block_cipher.h.
template <class Rounds, class Tables = WordTables<4>, unsigned Threads = 1024>
class DeviceCipher {
 public:
  static constexpr unsigned block_size = Rounds::block_size;
  static constexpr unsigned threads = Threads;
  static constexpr unsigned blocks_per_sm = 1;
  static constexpr unsigned shared_bytes = Tables::shared_bytes;

  GPUCRYPT_FN explicit DeviceCipher(const DeviceKey& key) : key_(key.schedule) {
    Tables::template fill<threads>(key.tables);
    sync_block();
  }

  GPUCRYPT_FN Unit operator()(const Unit& data) const {
    return crypt_unit<Rounds, unit_size>(data, key_, tables_);
  }

  GPUCRYPT_FN void finish() const { Tables::template clear<threads>(); }

 private:
  const KeySchedule& key_;
  Tables tables_;
};

// BlockCipher::crypt_on_host.
template <class Rounds>
__attribute__((flatten)) void crypt_on_host(const DeviceKey& key, const uint8_t* in, uint8_t* out,
                                            size_t blocks) {
  const HostTables tables(key.tables);
  const size_t size = blocks * Rounds::block_size;
  size_t done = 0;
  const auto advance = [&]<unsigned Size>() {
    Unit data{};
    std::memcpy(&data, in + done, Size);
    data = crypt_unit<Rounds, Size>(data, key.schedule, tables);
    std::memcpy(out + done, &data, Size);
    done += Size;
  };
  while (size - done >= unit_size) advance.template operator()<unit_size>();
  if constexpr (Rounds::block_size == 8) {
    if (done < size) advance.template operator()<8>();
  }
}

}  // namespace gpucrypt::kernels
