#pragma once

#include "kernels/aead/tiles.h"

namespace gpucrypt::kernels {

// As Tiles, for a page that a team of lanes takes: `Rows` rows of `team` adjacent units. The teams
// of a warp have pages of one size, so that they all take the same branches.
template <unsigned Rows, Alignment Data>
class PageTiles {
 public:
  // `aligned` holds for every page of the warp, or else for none. A null output is not written.
  // Tiles are stored in order, up to unit `end`.
  GPUCRYPT_FN PageTiles(const uint8_t* in, uint8_t* out, uint64_t size, bool aligned, unsigned team,
                        uint32_t end)
      : in_(in),
        out_(out),
        size_(size),
        aligned_(Data == Alignment::any ? aligned : Data == Alignment::aligned),
        team_(team),
        end_(end) {}

  GPUCRYPT_FN uint32_t units() const { return divide_up<uint64_t>(size_, unit_size); }

  GPUCRYPT_FN uint32_t own(uint32_t tile, unsigned row) const {
    return tile + row * team_ + (lane_index() & (team_ - 1));
  }

  GPUCRYPT_FN bool is_plain(uint32_t tile) const { return tile + Rows * team_ <= whole_units(); }
  GPUCRYPT_FN static bool has_start_of(uint32_t /*unit*/) { return true; }

  GPUCRYPT_FN Unit trim(uint32_t unit, const Unit& value) const {
    return first_bytes(value, size_of(unit));
  }

  GPUCRYPT_FN void start_load(uint32_t tile, Unit (&data)[Rows], WordPair (&rest)[Rows]) const {
    if (aligned_ && is_plain(tile)) {
      const Unit* from = reinterpret_cast<const Unit*>(in_);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) data[row] = from[own(tile, row)];
    } else if (is_plain(tile)) {
      const bool ends_data = own(tile, Rows - 1) + 1 == whole_units();
      MisalignedReader(in_, own(tile, 0)).fetch(data, rest, team_, ends_data);
    } else {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) data[row] = load_edge(own(tile, row));
    }
  }

  GPUCRYPT_FN void finish_load(uint32_t tile, Unit (&data)[Rows],
                               const WordPair (&rest)[Rows]) const {
    if (!aligned_ && is_plain(tile)) MisalignedReader(in_, own(tile, 0)).pick(data, rest);
  }

  GPUCRYPT_FN void store(uint32_t tile, const Unit (&data)[Rows], const Unit (&pads)[Rows]) {
    Unit rows[Rows];
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) rows[row] = data[row] ^ pads[row];
    if (aligned_ && is_plain(tile)) {
      if (out_ == nullptr) return;
      Unit* to = reinterpret_cast<Unit*>(out_);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) to[own(tile, row)] = rows[row];
    } else if (is_plain(tile)) {
      const uint32_t next = tile + Rows * team_;
      const bool is_last = next >= end_ || !is_plain(next);
      MisalignedWriter(out_, tile, team_)
          .store_in_run(rows, carry_, is_first_, is_last, out_ != nullptr);
      is_first_ = false;
    } else {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) store_edge(tile + row * team_, rows[row]);
    }
  }

 private:
  // An edge is a tile that is not plain. If it has several rows, its first ones may still be whole.
  GPUCRYPT_FN Unit load_edge(uint32_t unit) const {
    return Rows > 1 && !aligned_ && unit + 1 < whole_units()
               ? MisalignedReader(in_, unit).load()
               : load_unit(in_ + uint64_t{unit} * unit_size, size_of(unit));
  }

  GPUCRYPT_FN void store_edge(uint32_t first, const Unit& value) const {
    if (Rows > 1 && !aligned_ && first + team_ <= whole_units()) {
      MisalignedWriter(out_, first, team_).store_row(value, out_ != nullptr);
    } else if (const uint32_t unit = own(first, 0); out_ != nullptr) {
      store_unit(out_ + uint64_t{unit} * unit_size, value, size_of(unit));
    }
  }

  GPUCRYPT_FN uint32_t whole_units() const { return size_ / unit_size; }
  GPUCRYPT_FN unsigned size_of(uint32_t unit) const { return Units::within(unit, size_); }

  const uint8_t* in_;
  uint8_t* out_;
  uint64_t size_;
  bool aligned_;
  unsigned team_;
  uint32_t end_;
  bool is_first_ = true;
  Unit carry_ = {};
};

}  // namespace gpucrypt::kernels
