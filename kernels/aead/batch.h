// Many whole messages in one launch, each with its own key.
//
// A scheme is an AEAD as one warp runs it, a type with:
//   Field, Step, threads, blocks_per_sm, shared_bytes
//   Scheme(key), finish()       called by the whole block; the scheme fills in the schedule
//   Element start(item, size)   takes the item's key and nonce, and returns the field's key
//   keystream(unit)             rows of keystream from that unit of the message on
//   Unit mask()                 what hides the tag
#pragma once

#include "kernels/aead/ending.h"

namespace gpucrypt::kernels {

// From any address.
template <unsigned Count>
GPUCRYPT_FN void load_words(const uint8_t* from, uint32_t* words) {
  GPUCRYPT_UNROLL
  for (unsigned first = 0; first < Count; first += 4) {
    const unsigned count = smaller(Count - first, 4U);
    const Unit unit = load_unit(from + 4 * first, 4 * count);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < count; ++i) words[first + i] = unit.w[i];
  }
}

template <class Scheme>
class AeadBatch {
 public:
  using Params = AeadBatchParams;
  static constexpr unsigned threads = Scheme::threads;
  static constexpr unsigned blocks_per_sm = Scheme::blocks_per_sm;
  static constexpr unsigned shared_bytes = Scheme::shared_bytes;

  GPUCRYPT_FN static void run(const AeadBatchParams& params) {
    // Apart from the scheme, which points to it, so that it can live in registers.
    DeviceKey cipher_key = {{}, params.tables};
    Scheme scheme(cipher_key);
    GPUCRYPT_NO_UNROLL
    for (uint32_t piece = 0; (piece = count_in(params.pieces_taken)) < params.pieces;) {
      const uint32_t owner = params.cuts == nullptr ? piece : params.cuts[piece].item;
      const uint32_t index = params.cuts == nullptr ? 0 : params.cuts[piece].index;
      const AeadItem& item = params.items[owner];
      const Element key = scheme.start(item, params.key_size);
      Element sum = do_piece(params, scheme, item, key, index);
      const uint32_t pieces = count_pieces(item.size, params.piece);
      if (pieces > 1) {
        if (lane_index() == 0) params.sums[piece] = sum;
        const uint32_t first = piece - index;
        if (!is_last_done(&params.cuts[first].done, pieces)) continue;
        sum = fold_in_warp<Field>(key, params.sums + first, pieces, params.piece,
                                  units_in_last_piece(item.size, params.piece));
      }
      const Unit tag = make_tag<Field>(key, scheme.mask(), sum, item.aad_size, item.size);
      uint8_t* verdict = params.verdicts == nullptr ? nullptr : params.verdicts + owner;
      settle(item, verdict, params.direction, tag, lane_index(), warp_size);
    }
    scheme.finish();
  }

 private:
  using Field = typename Scheme::Field;
  using Step = typename Scheme::Step;

  // The lanes' sums of the AAD, turned so that the data's units simply follow.
  GPUCRYPT_FN static Element sum_aad(const AeadItem& item, const Step& step) {
    const uint64_t units = units_in(item.aad_size);
    Element sum = {};
    GPUCRYPT_NO_UNROLL
    for (uint64_t row = 0; row < units; row += warp_size) {
      const uint64_t at = smaller<uint64_t>((row + lane_index()) * unit_size, item.aad_size);
      const unsigned size = smaller<uint64_t>(item.aad_size - at, unit_size);
      const Element next = step(sum, load_unit(item.aad + at, size), true);
      if (size != 0) sum = next;
    }
    return shuffle_element<Field>(sum, lane_index() + units);
  }

  GPUCRYPT_FN static Element do_piece(const AeadBatchParams& params, Scheme& scheme,
                                      const AeadItem& item, const Element& key, uint32_t index) {
    const Element powers = lane_powers<Field>(key);
    const Step step(shuffle_element<Field>(powers, warp_size - 1));
    const Span span = cut_share({item.in, item.out, item.size, 0}, index, params.piece);
    Element sum = index == 0 ? sum_aad(item, step) : Element{};
    auto keystream = scheme.keystream(uint64_t{index} * params.piece);
    const Range all = {0, Units(span).count()};
    sum = crypt_and_sum<Alignment::any>(warp_size, lane_index(), span, all, params.direction,
                                        keystream, step, sum);
    const Element weight = shuffle_element<Field>(powers, units_after_own(warp_size, all));
    return add_lanes<Field>(Field::multiply(sum, weight));
  }
};

}  // namespace gpucrypt::kernels
