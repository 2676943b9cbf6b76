// A span as a warp takes it: in tiles of `Rows` rows of 32 adjacent units, `stride` units apart.
#pragma once

#include "kernels/platform/span.h"

namespace gpucrypt::kernels {

// Keeps the first `size` bytes, 0 to 16.
GPUCRYPT_FN Unit first_bytes(const Unit& value, unsigned size) {
  return size == unit_size ? value : keep_first(value, size);
}

// A tile is named by its first unit. A null output is not written.
template <unsigned Rows, Alignment Data>
class Tiles {
 public:
  GPUCRYPT_FN Tiles(const Span& span, uint32_t stride)
      : span_(span), units_(span), stride_(stride), first_whole_(divide_up(span.skip, unit_size)) {
    const uint32_t reach = first_whole_ + (Rows - 1) * stride + warp_size - 1;
    const uint32_t whole = units_.end() / unit_size;
    plain_ = whole > reach ? whole - reach : 0;
  }

  GPUCRYPT_FN uint32_t units() const { return units_.count(); }

  // This lane's unit in a row.
  GPUCRYPT_FN uint32_t own(uint32_t tile, unsigned row) const {
    return tile + lane_index() + row * stride_;
  }

  // Whether all the tile's units are whole.
  GPUCRYPT_FN bool is_plain(uint32_t tile) const { return tile - first_whole_ < plain_; }

  // Whether the unit's first byte is in the span, given that it is not past the end.
  GPUCRYPT_FN bool has_start_of(uint32_t unit) const { return unit >= first_whole_; }

  // Clears the bytes that lie outside the span.
  GPUCRYPT_FN Unit trim(uint32_t unit, const Unit& value) const {
    const unsigned end = Units::within(unit, units_.end());
    const unsigned begin = Units::within(unit, span_.skip);
    return first_bytes(value, end) ^ first_bytes(value, begin);
  }

  // The data is ready only after finish_load(), so that the keystream is made while it arrives.
  GPUCRYPT_FN void start_load(uint32_t tile, Unit (&data)[Rows], WordPair (&rest)[Rows]) const {
    if (needs_reader(tile)) {
      reader(tile).fetch(data, rest, stride_);
      if (!picks_late) reader(tile).pick(data, rest);
    } else if (is_plain(tile) && span_.in != nullptr && starts_aligned(span_.in)) {
      const Unit* from = reinterpret_cast<const Unit*>(span_.in - span_.skip) + own(tile, 0);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) data[row] = from[row * stride_];
    } else {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) data[row] = units_.load<Data>(own(tile, row));
    }
  }

  GPUCRYPT_FN void finish_load(uint32_t tile, Unit (&data)[Rows],
                               const WordPair (&rest)[Rows]) const {
    if (picks_late && needs_reader(tile)) reader(tile).pick(data, rest);
  }

  GPUCRYPT_FN void store(uint32_t tile, const Unit (&data)[Rows], const Unit (&pads)[Rows]) const {
    if (span_.out == nullptr) return;
    if (is_plain(tile) && starts_aligned(span_.out)) {
      Unit* to = reinterpret_cast<Unit*>(span_.out - span_.skip) + own(tile, 0);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) to[row * stride_] = data[row] ^ pads[row];
    } else if (is_plain(tile)) {
      Unit rows[Rows];
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row) rows[row] = data[row] ^ pads[row];
      MisalignedWriter(span_.out - span_.skip, tile).store_rows(rows, stride_);
    } else {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows; ++row)
        units_.store<Data>(own(tile, row), data[row] ^ pads[row]);
    }
  }

 private:
  // Picking late takes two more registers for each row, which aligned data should not pay for.
  static constexpr bool picks_late = Data == Alignment::misaligned;

  GPUCRYPT_FN bool starts_aligned(const uint8_t* data) const {
    return Data == Alignment::aligned || is_aligned(data - span_.skip);
  }

  GPUCRYPT_FN bool needs_reader(uint32_t tile) const {
    return span_.in != nullptr && !starts_aligned(span_.in) && is_plain(tile) && is_plain(tile + 1);
  }

  GPUCRYPT_FN MisalignedReader reader(uint32_t tile) const {
    return {span_.in - span_.skip, own(tile, 0)};
  }

  const Span& span_;
  Units units_;
  uint32_t stride_;
  uint32_t first_whole_;
  uint32_t plain_;
};

}  // namespace gpucrypt::kernels
