// Encryption fused with summing, so that data is read once.
#pragma once

#include "kernels/aead/field.h"
#include "kernels/aead/tiles.h"

namespace gpucrypt::kernels {

template <class Field>
GPUCRYPT_FN Element shuffle_element(const Element& element, unsigned lane) {
  Element result = {};
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < Field::words; ++i) result.w[i] = shuffle(element.w[i], lane);
  return result;
}

// Gives every lane the total of its team.
template <class Field>
GPUCRYPT_FN Element add_lanes(Element element, unsigned team = warp_size) {
  GPUCRYPT_NO_UNROLL
  for (unsigned bit = 1; bit < team; bit *= 2) {
    element = Field::add(element, shuffle_element<Field>(element, lane_index() ^ bit));
  }
  return element;
}

// Gives the lane of rank i in its team k^(i + 1).
template <class Field>
GPUCRYPT_FN Element lane_powers(Element key, unsigned team = warp_size) {
  GPUCRYPT_NO_UNROLL
  for (unsigned known = 1; known < team; known *= 2) {
    const Element product = Field::multiply(key, shuffle_element<Field>(key, lane_index() - known));
    if ((lane_index() & (team - 1)) >= known) key = product;
  }
  return key;
}

// Share `index` of a span, which must have one.
GPUCRYPT_FN Span cut_share(const Span& span, uint32_t index, uint32_t share) {
  const uint64_t length = uint64_t{share} * unit_size;
  const uint32_t skip = index == 0 ? span.skip : 0;
  const uint64_t offset = index * length + skip - span.skip;
  return {span.in + offset, span.out == nullptr ? nullptr : span.out + offset,
          smaller(span.size - offset, length - skip), skip};
}

// Takes this lane's unit in a row into its sum, whatever part of the unit is in the span.
template <class SpanTiles, class Step>
GPUCRYPT_FN Element take_edge(const SpanTiles& tiles, uint32_t unit, const Step& step,
                              const Element& sum, const Unit& text) {
  const Element next = step(sum, tiles.trim(unit, text), tiles.has_start_of(unit));
  return unit < tiles.units() ? next : sum;
}

// `team` threads share a range of units, which ends with a tile or with the data, and begins with
// the calling thread's first tile. That of rank t runs Horner's rule over its units t, t + team and
// so on, so the factor of `step` is k^team. Returns the thread's sum, which has yet to be
// multiplied by k for its last unit and for each one after that.
template <class AnyTiles, class Keystream, class Step>
GPUCRYPT_FN Element crypt_tiles(AnyTiles& tiles, Range range, unsigned team, Direction direction,
                                Keystream& keystream, const Step& step, Element sum) {
  constexpr unsigned rows = Keystream::rows;
  const uint32_t sealing = -static_cast<uint32_t>(direction);
  static_assert(static_cast<int>(Direction::encrypt) == 1);
  GPUCRYPT_NO_UNROLL
  for (uint32_t tile = range.begin; tile < range.end; tile += rows * team) {
    Unit data[rows];
    Unit pads[rows];
    WordPair rest[rows] = {};
    tiles.start_load(tile, data, rest);
    keystream.make(tile, pads);
    tiles.finish_load(tile, data, rest);
    tiles.store(tile, data, pads);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4 * rows; ++i) data[i / 4].w[i % 4] ^= pads[i / 4].w[i % 4] & sealing;
    if (tiles.is_plain(tile)) {
      GPUCRYPT_UNROLL
      for (const Unit& text : data) sum = step(sum, text, true);
    } else {
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < rows; ++row) {
        sum = take_edge(tiles, tiles.own(tile, row), step, sum, data[row]);
      }
    }
  }
  return sum;
}

// The same over a span, for a team that is a warp or part of a block.
template <Alignment Data, class Keystream, class Step>
GPUCRYPT_FN Element crypt_and_sum(unsigned team, unsigned rank, const Span& span, Range range,
                                  Direction direction, Keystream& keystream, const Step& step,
                                  const Element& sum) {
  const Tiles<Keystream::rows, Data> tiles(span, team);
  if (rank >= team) return sum;
  return crypt_tiles(tiles, {range.begin + rank - lane_index(), range.end}, team, direction,
                     keystream, step, sum);
}

// How many units of a range come after this thread's last.
GPUCRYPT_FN unsigned units_after_own(unsigned team, Range range) {
  return (range.end - range.begin - 1 - thread_index()) & (team - 1);
}

// Writes a block's sum from its team's. Overwrites the first Threads + 32 elements of shared
// memory, and leaves them clear.
template <class Field, unsigned Threads>
GPUCRYPT_FN void write_block_sum(unsigned team, const AeadBulkParams& params, Range range,
                                 const Element& sum) {
  Element* sums = reinterpret_cast<Element*>(shared_memory());
  const unsigned after = units_after_own(team, range);
  // Parameters are slow to read lane by lane, so that falls to the warp most likely to be idle.
  const bool ends = warp_index() == Threads / warp_size - 1;
  Element weight = ends ? params.powers.lanes[lane_index()] : Element{};
  GPUCRYPT_UNROLL
  for (unsigned i = 0; i < Field::words; ++i) weight.w[i] = keep_in_register(weight.w[i]);
  sync_block();
  // It waits in shared memory, since the multiplication needs every register.
  Element& own_weight = sums[Threads + lane_index()];
  if (ends) own_weight = weight;
  if (thread_index() < team)
    sums[after] = Field::multiply(sum, params.powers.warps[after / warp_size]);
  sync_block();
  if (!ends) return;
  Element column = {};
  GPUCRYPT_NO_UNROLL
  for (unsigned i = lane_index(); i < team; i += warp_size) {
    column = Field::add(column, sums[i]);
    sums[i] = {};
  }
  const Element total = add_lanes<Field>(Field::multiply(column, own_weight));
  own_weight = {};
  if (lane_index() == 0) params.sums[block_index()] = total;
}

GPUCRYPT_FN bool block_has_share(const AeadBulkParams& params) {
  return uint64_t{block_index()} * params.share < Units(params.span).count();
}

}  // namespace gpucrypt::kernels
