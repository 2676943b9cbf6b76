// The data of one launch, of any alignment and length, seen as a row of units.
#pragma once

#include "kernels/platform/misaligned.h"

namespace gpucrypt::kernels {

struct Span {
  const uint8_t* in;  // null reads as zeros
  uint8_t* out;
  uint64_t size;  // at most max_span_size
  uint32_t skip;  // how far into its first cipher block the data starts
};

// Unit numbers then fit 32 bits with room to spare.
inline constexpr uint64_t max_span_size = uint64_t{16} << 30;

GPUCRYPT_FN bool is_aligned(const Span& span) {
  return (span.in == nullptr || is_aligned(span.in - span.skip)) &&
         (span.out == nullptr || is_aligned(span.out - span.skip));
}

// What a kernel is made for. Code that is only given aligned data needs fewer registers. The other
// two take any data, but the code for misaligned data may be slower than need be on the rest.
enum class Alignment { aligned, misaligned, any };

// Unit 0 starts `skip` bytes before the data. Bytes outside the data, and units past its end, read
// as zero and are never written. Whole units at aligned addresses take one instruction.
class Units {
 public:
  GPUCRYPT_FN explicit Units(const Span& span)
      : span_(span),
        first_whole_(divide_up(span.skip, unit_size)),
        loadable_(span.in == nullptr ? 0 : count_whole(span.in)),
        storable_(count_whole(span.out)) {}

  GPUCRYPT_FN uint32_t count() const { return divide_up<uint64_t>(end(), unit_size); }

  template <Alignment Data = Alignment::any>
  GPUCRYPT_FN Unit load(uint32_t unit) const {
    if (unit - first_whole_ < loadable_) return *reinterpret_cast<const Unit*>(at(span_.in, unit));
    if (span_.in == nullptr) return {};
    if (Data != Alignment::aligned && are_whole(unit, 2))
      return MisalignedReader(at(span_.in, 0), unit).load();
    return load_bytes(at(span_.in, unit), within(unit, span_.skip), within(unit, end()));
  }

  // Unless the output is aligned, a warp's lanes have adjacent units, and all call this together
  // wherever all of those are in the data.
  template <Alignment Data = Alignment::any>
  GPUCRYPT_FN void store(uint32_t unit, const Unit& value) const {
    if (unit - first_whole_ < storable_) {
      *reinterpret_cast<Unit*>(at(span_.out, unit)) = value;
    } else if (Data != Alignment::aligned && are_whole(unit - lane_index(), warp_size)) {
      MisalignedWriter(at(span_.out, 0), unit - lane_index()).store_row(value);
    } else {
      store_bytes(at(span_.out, unit), value, within(unit, span_.skip), within(unit, end()));
    }
  }

  // Where byte `position` of the row falls in a unit, held to 0 to 16.
  GPUCRYPT_FN static unsigned within(uint32_t unit, uint64_t position) {
    const uint64_t start = uint64_t{unit} * unit_size;
    return position < start ? 0 : smaller<uint64_t>(position - start, unit_size);
  }

  GPUCRYPT_FN uint64_t end() const { return span_.skip + span_.size; }

 private:
  template <class Byte>
  GPUCRYPT_FN Byte* at(Byte* data, uint32_t unit) const {
    return data - span_.skip + uint64_t{unit} * unit_size;
  }

  GPUCRYPT_FN bool are_whole(uint32_t first, uint32_t count) const {
    const uint32_t last = end() / unit_size;
    return first >= first_whole_ && first < last && count <= last - first;
  }

  GPUCRYPT_FN uint32_t count_whole(const uint8_t* data) const {
    const uint32_t last = end() / unit_size;
    return is_aligned(at(data, 0)) && last > first_whole_ ? last - first_whole_ : 0;
  }

  const Span& span_;
  uint32_t first_whole_;
  uint32_t loadable_;
  uint32_t storable_;
};

struct Range {
  uint32_t begin;
  uint32_t end;
};

// Share `index` of `count` things cut into `shares` runs, each a multiple of `step` long.
GPUCRYPT_FN Range share_of(uint32_t count, uint32_t index, uint32_t shares, uint32_t step) {
  const uint32_t length = divide_up(divide_up(count, step), shares) * step;
  return {smaller(index * length, count), smaller((index + 1) * length, count)};
}

}  // namespace gpucrypt::kernels
