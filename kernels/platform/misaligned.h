// Whole units at addresses that are not multiples of 16. Memory is still accessed in aligned
// pieces, and the bytes are moved into place in registers.
#pragma once

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

// What follows from it is worked out anew at each use, and so holds no registers in between.
GPUCRYPT_FN unsigned misalignment_of(const void* address) {
  return keep_in_register(reinterpret_cast<uintptr_t>(address)) % unit_size;
}

// The unit that starts `bytes` (0 to 4) into the first word, or with `skips_word` the second.
GPUCRYPT_FN Unit unit_within(const uint32_t (&words)[6], bool skips_word, unsigned bytes) {
  uint32_t kept[5];
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < 5; ++i) kept[i] = skips_word ? words[i + 1] : words[i];
  const uint32_t selector = 0x3210 + 0x1111 * bytes;
  return {{permute(kept[0], kept[1], selector), permute(kept[1], kept[2], selector),
           permute(kept[2], kept[3], selector), permute(kept[3], kept[4], selector)}};
}

// The last `count` bytes of `before`, 0 to 15, and then the first of `after`.
GPUCRYPT_FN Unit straddle(const Unit& before, const Unit& after, unsigned count) {
  const uint32_t both[8] = {before.w[0], before.w[1], before.w[2], before.w[3],
                            after.w[0],  after.w[1],  after.w[2],  after.w[3]};
  uint32_t words[6];
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < 6; ++i) words[i] = count < 8 ? both[i + 2] : both[i];
  return unit_within(words, count % 8 < 4, 4 - count % 4);
}

// Reads the units of data at any address, from unit `first` on. It also reads up to 8 bytes after a
// unit, which must be in the data, and up to 7 before, which are in any allocation that holds it.
class MisalignedReader {
 public:
  GPUCRYPT_FN MisalignedReader(const uint8_t* data, uint32_t first)
      : offset_(misalignment_of(data) % sizeof(Pair)),
        pairs_(reinterpret_cast<const Pair*>(data - offset_ + uint64_t{first} * unit_size)) {}

  GPUCRYPT_FN Unit load(uint32_t units_on = 0) const {
    const Pair* pairs = pairs_ + 2 * uint64_t{units_on};
    const Pair a = pairs[0];
    const Pair b = pairs[1];
    const Pair c = pairs[2];
    return unit_within({a.low, a.high, b.low, b.high, c.low, c.high}, offset_ >= 4, offset_ % 4);
  }

 private:
  struct __attribute__((aligned(8), may_alias)) Pair {
    uint32_t low;
    uint32_t high;
  };

  unsigned offset_;
  const Pair* pairs_;
};

// A whole unit at any address, of data that ends at `end`.
GPUCRYPT_FN Unit load_before(const uint8_t* from, const uint8_t* end) {
  if (is_aligned(from) || end - from < 2 * int{unit_size}) return load_unit(from);
  return MisalignedReader(from, 0).load();
}

// Writes the units of data at any address, from unit `first` on. Each `team` of lanes has a row of
// adjacent units, and touches no byte outside it.
//
// A lane writes the aligned unit that its neighbour's bytes begin and its own end. That leaves 16
// bytes at the row's two ends, which the lanes write singly.
class MisalignedWriter {
 public:
  GPUCRYPT_FN MisalignedWriter(uint8_t* data, uint32_t first, unsigned team = warp_size)
      : offset_(misalignment_of(data)),
        team_(team),
        start_(data - offset_ + uint64_t{first} * unit_size) {}

  // The whole warp calls this, even a team that has no output.
  GPUCRYPT_FN void store_row(const Unit& value, uint32_t units_on = 0,
                             bool has_output = true) const {
    const unsigned rank = lane_index() & (team_ - 1);
    const unsigned leader = lane_index() - rank;
    const Unit joined =
        straddle(shuffle_unit(value, leader + ((rank - 1) & (team_ - 1))), value, offset_);
    const Unit ends = shuffle_unit(joined, leader);
    const uint64_t row = uint64_t{units_on} * unit_size;
    if (has_output && rank != 0) *reinterpret_cast<Unit*>(start_ + rank * unit_size + row) = joined;
    GPUCRYPT_NO_UNROLL
    for (unsigned done = 0; done < unit_size; done += team_) {
      const unsigned i = done + rank;
      uint8_t* to = start_ + (i < offset_ ? i + team_ * unit_size : i);
      const uint32_t byte =
          i < 8 ? permute(ends.w[0], ends.w[1], i % 8) : permute(ends.w[2], ends.w[3], i % 8);
      if (has_output && i < unit_size) to[row] = byte;
    }
    // A lane may next overwrite its own unit, of which another has just written a part.
    sync_warp();
  }

 private:
  GPUCRYPT_FN static Unit shuffle_unit(const Unit& unit, unsigned lane) {
    return {{shuffle(unit.w[0], lane), shuffle(unit.w[1], lane), shuffle(unit.w[2], lane),
             shuffle(unit.w[3], lane)}};
  }

  unsigned offset_;
  unsigned team_;
  uint8_t* start_;
};

}  // namespace gpucrypt::kernels
