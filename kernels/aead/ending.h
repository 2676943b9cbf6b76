// The end of a message on the device.
#pragma once

#include "kernels/aead/fused.h"

namespace gpucrypt::kernels {

// Adds one for the whole warp, and returns the old count.
GPUCRYPT_FN uint32_t count_in(uint32_t* counter) {
  return shuffle(lane_index() == 0 ? atomic_add(counter, 1) : 0, 0);
}

// Counts a warp's piece as done. The last warp sees all that the others wrote, and its own writes
// come after theirs.
GPUCRYPT_FN bool is_last_done(uint32_t* done, uint32_t pieces) {
  memory_fence();
  sync_warp();
  const bool last = count_in(done) == pieces - 1;
  memory_fence();
  return last;
}

GPUCRYPT_FN bool is_zero(const Unit& unit) { return (low_half(unit) | high_half(unit)) == 0; }

// This is thread `index` of the `count` that share the work.
GPUCRYPT_FN void clear_units(uint8_t* out, uint64_t size, uint32_t index, uint32_t count) {
  GPUCRYPT_NO_UNROLL
  for (uint64_t at = uint64_t{index} * unit_size; at < size; at += count * unit_size) {
    store_unit(out + at, {}, smaller<uint64_t>(size - at, unit_size));
  }
}

// A warp folds `count` sums, of which the last covers `tail` units and those between `share` each.
template <class Field>
GPUCRYPT_FN Element fold_in_warp(const Element& key, const Element* sums, uint32_t count,
                                 uint32_t share, uint32_t tail) {
  const Range own = share_of(count - 1, lane_index(), warp_size, 1);
  const uint64_t after = uint64_t{count - 1 - own.end} * share + tail;
  const Element part = fold<Field>(key, sums + own.begin, own.end - own.begin, share, after);
  return Field::add(add_lanes<Field>(part), sums[count - 1]);
}

GPUCRYPT_FN uint32_t units_in_last_piece(uint64_t size, uint32_t piece) {
  return units_in(size) - uint64_t{count_pieces(size, piece) - 1} * piece;
}

// Writes the tag, or else the verdict and, over a rejected message, zeros. This is thread `index`
// of `count` that all hold the right tag.
GPUCRYPT_FN void settle(const AeadItem& item, uint8_t* verdict, Direction direction,
                        const Unit& tag, uint32_t index, uint32_t count) {
  if (direction == Direction::encrypt) {
    if (index == 0) store_unit(item.tag, tag, item.tag_size);
    return;
  }
  const bool right = is_zero(first_bytes(tag, item.tag_size) ^ load_unit(item.tag, item.tag_size));
  if (index == 0) *verdict = right ? 1 : 0;
  if (!right) clear_units(item.out, item.size, index, count);
}

// Every warp works the tag out for itself, so that all can share the clearing.
template <class Field>
struct EndMessage {
  using Params = AeadEndParams;
  static constexpr unsigned threads = 64;
  static constexpr unsigned blocks_per_sm = 1;
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN static void run(const AeadEndParams& params) {
    const AeadItem& item = params.item;
    const uint32_t count = (item.aad_size != 0 ? 1 : 0) + count_pieces(item.size, params.share);
    const Element sum = fold_in_warp<Field>(params.key, params.sums, count, params.share,
                                            units_in_last_piece(item.size, params.share));
    settle(item, params.verdict, params.direction,
           make_tag<Field>(params.key, params.mask, sum, item.aad_size, item.size),
           block_index() * threads + thread_index(), block_count() * threads);
  }
};

}  // namespace gpucrypt::kernels
