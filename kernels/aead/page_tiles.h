#pragma once

#include "kernels/aead/tiles.h"

namespace gpucrypt::kernels {

// As Tiles, for a page that a team of lanes takes: `Rows` rows of `team` adjacent units. The teams
// of a warp have pages of one size, so that they all take the same branches.
template <unsigned Rows>
class PageTiles {
 public:
  // `aligned` holds for every page of the warp, or else for none. A null output is not written.
  GPUCRYPT_FN PageTiles(const uint8_t* in, uint8_t* out, uint64_t size, bool aligned, unsigned team)
      : in_(in), out_(out), size_(size), aligned_(aligned), team_(team) {}

  GPUCRYPT_FN uint32_t units() const { return divide_up<uint64_t>(size_, unit_size); }

  GPUCRYPT_FN uint32_t own(uint32_t tile, unsigned row) const {
    return tile + row * team_ + (lane_index() & (team_ - 1));
  }

  GPUCRYPT_FN bool is_plain(uint32_t tile) const { return tile + Rows * team_ <= whole_units(); }
  GPUCRYPT_FN static bool has_start_of(uint32_t /*unit*/) { return true; }

  GPUCRYPT_FN Unit trim(uint32_t unit, const Unit& value) const {
    return first_bytes(value, size_of(unit));
  }

  GPUCRYPT_FN void load(uint32_t tile, Unit (&data)[Rows]) const {
    const Unit* from = reinterpret_cast<const Unit*>(in_);
    if (aligned_ && is_plain(tile)) {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) data[row] = from[own(tile, row)];
      return;
    }
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) {
      const uint32_t unit = own(tile, row);
      data[row] = !aligned_ && unit + 1 < whole_units()
                      ? MisalignedReader(in_, unit).load()
                      : load_unit(in_ + uint64_t{unit} * unit_size, size_of(unit));
    }
  }

  GPUCRYPT_FN void store(uint32_t tile, const Unit (&data)[Rows], const Unit (&pads)[Rows]) const {
    if (aligned_ && is_plain(tile)) {
      if (out_ == nullptr) return;
      Unit* to = reinterpret_cast<Unit*>(out_);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) to[own(tile, row)] = data[row] ^ pads[row];
      return;
    }
    GPUCRYPT_UNROLL
    for (unsigned row = 0; row < Rows; ++row) store_row(tile + row * team_, data[row] ^ pads[row]);
  }

 private:
  GPUCRYPT_FN void store_row(uint32_t first, const Unit& value) const {
    if (!aligned_ && first + team_ <= whole_units()) {
      MisalignedWriter(out_, first, team_).store_row(value, 0, out_ != nullptr);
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
};

}  // namespace gpucrypt::kernels
