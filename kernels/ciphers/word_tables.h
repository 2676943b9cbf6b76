// Four tables of 256 words, one for each byte of a word: the heart of most ciphers' rounds.
// Table 0 belongs to the most significant byte, as in the standards.
#pragma once

#include <array>

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

using TableWords = std::array<uint32_t, 1024>;

enum class Secrecy { constant, secret };

// The tables in shared memory, with timing that does not depend on the index.
//
// An index picks a row of 32 banks, which `Sharing` tables (1, 2 or 4) divide between their copies.
// The warp is divided likewise, and its parts visit those tables in different orders, so that every
// load finds each lane in a bank of its own. This costs nothing where the order does not matter.
template <unsigned Sharing, Secrecy Contents = Secrecy::constant>
class WordTables {
 public:
  static constexpr unsigned shared_bytes = sizeof(TableWords) * warp_size / Sharing;

  // The whole block calls this, and then sync_block().
  template <unsigned Threads>
  GPUCRYPT_FN static void fill(const uint32_t* source) {
    for_each_unit<Threads>([&](unsigned i) {
      const unsigned row = i / row_units;
      const unsigned table = row / 256 * Sharing + i % row_units * Sharing / row_units;
      return source[table * 256 + row % 256];
    });
  }

  // The whole block calls this last.
  template <unsigned Threads>
  GPUCRYPT_FN static void clear() {
    if constexpr (Contents == Secrecy::secret) {
      sync_block();
      for_each_unit<Threads>([](unsigned) { return 0U; });
    }
  }

  GPUCRYPT_FN WordTables() {
    GPUCRYPT_UNROLL
    for (unsigned visit = 0; visit < 4; ++visit) {
      const unsigned column = (lane_index() + visit * copies) % warp_size;
      const unsigned table = visit / Sharing * Sharing + column / copies;
      columns_[visit] = keep_in_register(column * sizeof(uint32_t));
      weights_[visit] = row_bytes << (24 - 8 * table);
      if constexpr (Sharing > 1) weights_[visit] = keep_in_register(weights_[visit]);
    }
  }

  // The XOR of the four entries. Byte i of `word`, from the top, goes to table (i + Turn) % 4.
  template <unsigned Turn = 0>
  GPUCRYPT_FN uint32_t sum(uint32_t word) const {
    static_assert(Sharing == 4);
    return load<0, Turn>(word) ^ load<1, Turn>(word) ^ load<2, Turn>(word) ^ load<3, Turn>(word);
  }

  // The four entries, in the order of the tables.
  GPUCRYPT_FN Unit entries(uint32_t word) const {
    static_assert(Sharing <= 2);
    const Unit e = commuting_entries(word);
    return {{swapped() ? e.w[1] : e.w[0], swapped() ? e.w[0] : e.w[1], e.w[2], e.w[3]}};
  }

  // The same, but the first two come in either order.
  GPUCRYPT_FN Unit commuting_entries(uint32_t word) const {
    static_assert(Sharing <= 2);
    const uint32_t c = load<2>(word);
    const uint32_t d = load<3>(word);
    return {{load<0>(word), load<1>(word), swapped() ? d : c, swapped() ? c : d}};
  }

 private:
  static constexpr unsigned copies = warp_size / Sharing;
  static constexpr unsigned row_bytes = warp_size * sizeof(uint32_t);
  static constexpr unsigned row_units = row_bytes / unit_size;

  template <unsigned Threads, class Entry>
  GPUCRYPT_FN static void for_each_unit(Entry entry_for) {
    Unit* units = reinterpret_cast<Unit*>(shared_memory());
    GPUCRYPT_UNROLL
    for (unsigned base = 0; base < shared_bytes / unit_size; base += Threads) {
      const unsigned i = base + thread_index();
      if (shared_bytes / unit_size % Threads != 0 && i >= shared_bytes / unit_size) break;
      const uint32_t entry = entry_for(i);
      units[i] = {{entry, entry, entry, entry}};
    }
  }

  GPUCRYPT_FN bool swapped() const { return columns_[0] >= copies * sizeof(uint32_t); }

  // One dot product picks the byte and makes the address.
  template <unsigned Visit, unsigned Turn = 0>
  GPUCRYPT_FN uint32_t load(uint32_t word) const {
    const uint32_t offset = dot_bytes(word, weights_[(Visit + 4 - Turn) % 4], columns_[Visit]);
    return *reinterpret_cast<const uint32_t*>(base_ + Visit / Sharing * 256 * row_bytes + offset);
  }

  const uint8_t* base_ = shared_memory();
  uint32_t columns_[4];
  uint32_t weights_[4];
};

// The same look-ups on the CPU, where the cache makes their timing depend on the index.
class HostTables {
 public:
  GPUCRYPT_FN explicit HostTables(const uint32_t* words) : words_(words) {}

  template <unsigned Turn = 0>
  GPUCRYPT_FN uint32_t sum(uint32_t word) const {
    const Unit e = entries(rotate_right(word, 8 * Turn));
    return e.w[0] ^ e.w[1] ^ e.w[2] ^ e.w[3];
  }

  GPUCRYPT_FN Unit entries(uint32_t word) const {
    return {{at(0, word >> 24), at(1, word >> 16), at(2, word >> 8), at(3, word)}};
  }

  GPUCRYPT_FN Unit commuting_entries(uint32_t word) const { return entries(word); }

 private:
  GPUCRYPT_FN uint32_t at(size_t table, uint8_t index) const { return words_[256 * table + index]; }

  const uint32_t* words_;
};

}  // namespace gpucrypt::kernels
