// Look-up tables of 256 words whose timing does not depend on the index.
#pragma once

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

// `Count` tables in shared memory, each entry copied once for each bank. A lane reads only its own
// bank, so no index causes a conflict. Two tables share a 256-byte row, which lets one permute
// build an address from a byte of state and the lane's number.
template <unsigned Count>
class LaneTables {
 public:
  static_assert(Count % 2 == 0);
  static constexpr unsigned shared_bytes = Count * 256 * warp_size * sizeof(uint32_t);

  // Copies the tables, which lie one after another at `source`, to the start of shared memory.
  // The whole block calls this, and then sync_block().
  template <unsigned Threads>
  GPUCRYPT_FN static void fill(const uint32_t* source) {
    Unit* units = reinterpret_cast<Unit*>(shared_memory());
    GPUCRYPT_UNROLL
    for (unsigned base = 0; base < shared_bytes / unit_size; base += Threads) {
      const unsigned i = base + thread_index();
      if (shared_bytes / unit_size % Threads != 0 && i >= shared_bytes / unit_size) break;
      const unsigned table = i / 4096 * 2 + i / 8 % 2;
      const uint32_t entry = source[table * 256 + i / 16 % 256];
      units[i] = {{entry, entry, entry, entry}};
    }
  }

  // The entry of `Table` at byte `Byte` of `word`; byte 0 is the lowest.
  template <unsigned Table, unsigned Byte>
  GPUCRYPT_FN uint32_t at(uint32_t word) const {
    static_assert(Table < Count && Byte < 4);
    const uint32_t offset = permute(word, column_, 0x5504 | Byte << 4);
    return *reinterpret_cast<const uint32_t*>(base_ + Table / 2 * 65536 + Table % 2 * 128 + offset);
  }

 private:
  const uint8_t* base_ = shared_memory();
  uint32_t column_ = lane_index() * sizeof(uint32_t);
};

}  // namespace gpucrypt::kernels
