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

// The last `words` words and `bytes` bytes of `before`, 0 to 3 of each, then the first of `after`.
GPUCRYPT_FN Unit straddle(const Unit& before, const Unit& after, unsigned words, unsigned bytes) {
  const uint32_t both[8] = {before.w[0], before.w[1], before.w[2], before.w[3],
                            after.w[0],  after.w[1],  after.w[2],  after.w[3]};
  uint32_t kept[6];
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < 6; ++i) kept[i] = words < 2 ? both[i + 2] : both[i];
  return unit_within(kept, words % 2 == 0, 4 - bytes);
}

// Calls `move_rows(words)`, for `words` below `Limit`. Words that move by a constant cost nothing,
// so for several rows a branch to each constant is cheaper than selecting every word.
template <unsigned Rows, unsigned Limit, class MoveRows>
GPUCRYPT_FN void branch_on_words(unsigned words, const MoveRows& move_rows) {
  if constexpr (Rows == 1) {
    move_rows(words);
  } else if (Limit == 1 || words == Limit - 1) {
    move_rows(Limit - 1);
  } else if constexpr (Limit > 1) {
    branch_on_words<Rows, Limit - 1>(words, move_rows);
  }
}

struct __attribute__((aligned(8), may_alias)) WordPair {
  uint32_t low;
  uint32_t high;
};

// Reads the units of data at any address, from unit `first` on. It also reads up to 8 bytes after a
// unit, which must be in the data, and up to 7 before, which are in any allocation that holds it.
class MisalignedReader {
 public:
  GPUCRYPT_FN MisalignedReader(const uint8_t* data, uint32_t first)
      : offset_(misalignment_of(data) % sizeof(WordPair)),
        pairs_(reinterpret_cast<const WordPair*>(data - offset_ + uint64_t{first} * unit_size)) {}

  GPUCRYPT_FN Unit load() const {
    Unit unit[1];
    WordPair rest[1];
    fetch(unit, rest, 0);
    pick(unit, rest);
    return unit[0];
  }

  // Loads the words around units that are `stride` apart. Nothing waits for them until pick().
  // With `ends_data`, no byte after the last unit is read.
  template <unsigned Rows>
  GPUCRYPT_FN void fetch(Unit (&units)[Rows], WordPair (&rest)[Rows], uint32_t stride,
                         bool ends_data = false) const {
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) {
      const WordPair* pairs = pairs_ + 2 * uint64_t{row * stride};
      units[row] = join(pairs[0], pairs[1]);
      if (row == Rows - 1 && ends_data) {
        const Unit bytes = load_bytes(reinterpret_cast<const uint8_t*>(pairs + 2), 0, offset_);
        rest[row] = {bytes.w[0], bytes.w[1]};
      } else {
        rest[row] = pairs[2];
      }
    }
  }

  // Turns what fetch() gave into the units.
  template <unsigned Rows>
  GPUCRYPT_FN void pick(Unit (&units)[Rows], const WordPair (&rest)[Rows]) const {
    branch_on_words<Rows, 2>(offset_ / 4, [&](unsigned words) {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) {
        const Unit u = units[row];
        units[row] = unit_within({u.w[0], u.w[1], u.w[2], u.w[3], rest[row].low, rest[row].high},
                                 words != 0, offset_ % 4);
      }
    });
  }

 private:
  GPUCRYPT_FN static Unit join(WordPair a, WordPair b) { return {{a.low, a.high, b.low, b.high}}; }

  unsigned offset_;
  const WordPair* pairs_;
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

  // The whole warp makes each of these calls, even a team that has no output.
  GPUCRYPT_FN void store_row(const Unit& value, bool has_output = true) const {
    Unit rows[1] = {value};
    store_rows(rows, 0, has_output);
  }

  // Rows that are `stride` units apart. It changes `rows`.
  template <unsigned Rows>
  GPUCRYPT_FN void store_rows(Unit (&rows)[Rows], uint32_t stride, bool has_output = true) const {
    Unit before[Rows];
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) before[row] = from_neighbour(rows[row]);
    join(before, rows);
    Unit ends[Rows];
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) {
      ends[row] = shuffle_unit(rows[row], lane_index() - rank());
      if (has_output && rank() != 0) own_unit(row * stride) = rows[row];
    }
    GPUCRYPT_NO_UNROLL
    for (unsigned done = 0; done < unit_size; done += team_) {
      const unsigned i = done + rank();
      uint8_t* to = start_ + (i < offset_ ? i + team_ * unit_size : i);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) {
        const Unit& end = ends[row];
        const uint32_t byte =
            i < 8 ? permute(end.w[0], end.w[1], i % 8) : permute(end.w[2], end.w[3], i % 8);
        if (has_output && i < unit_size) to[uint64_t{row * stride} * unit_size] = byte;
      }
    }
    // A lane may next overwrite its own unit, of which another has just written a part.
    sync_warp();
  }

  // Adjacent rows, in a *run* of calls that each go on where the last one stopped. `carry` takes a
  // call's last bytes to the next, so only the run's two ends go singly. It changes `rows`.
  template <unsigned Rows>
  GPUCRYPT_FN void store_in_run(Unit (&rows)[Rows], Unit& carry, bool begins_run, bool ends_run,
                                bool has_output) const {
    Unit before[Rows];
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) {
      const Unit passed = from_neighbour(rows[row]);
      before[row] = rank() == 0 ? carry : passed;
      carry = passed;
    }
    join(before, rows);
    const bool has_start = begins_run && rank() == 0;
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) {
      if (has_output && (row != 0 || !has_start)) own_unit(row * team_) = rows[row];
    }
    if (has_output && has_start) store_bytes(start_, rows[0], offset_, unit_size);
    if (!ends_run) return;
    if (has_output && rank() == 0) {
      uint8_t* last = start_ + offset_ + (Rows * team_ - 1) * unit_size;
      store_bytes(last, carry, unit_size - offset_, unit_size);
    }
    sync_warp();
  }

 private:
  GPUCRYPT_FN unsigned rank() const { return lane_index() & (team_ - 1); }

  GPUCRYPT_FN Unit& own_unit(uint32_t units_on) const {
    return *reinterpret_cast<Unit*>(start_ + rank() * unit_size + uint64_t{units_on} * unit_size);
  }

  // The first lane gets the last one's.
  GPUCRYPT_FN Unit from_neighbour(const Unit& value) const {
    return shuffle_unit(value, lane_index() - rank() + ((rank() - 1) & (team_ - 1)));
  }

  // Makes each row the aligned unit in which it begins.
  template <unsigned Rows>
  GPUCRYPT_FN void join(const Unit (&before)[Rows], Unit (&rows)[Rows]) const {
    branch_on_words<Rows, 4>(offset_ / 4, [&](unsigned words) {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row)
        rows[row] = straddle(before[row], rows[row], words, offset_ % 4);
    });
  }

  GPUCRYPT_FN static Unit shuffle_unit(const Unit& unit, unsigned lane) {
    return {{shuffle(unit.w[0], lane), shuffle(unit.w[1], lane), shuffle(unit.w[2], lane),
             shuffle(unit.w[3], lane)}};
  }

  unsigned offset_;
  unsigned team_;
  uint8_t* start_;
};

}  // namespace gpucrypt::kernels
