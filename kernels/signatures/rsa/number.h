// A large number that neighbouring lanes of a warp hold between them, the lowest limbs first. The
// whole warp makes each call together, and no branch or address depends on a number's value.
#pragma once

#include "kernels/platform/platform.h"

namespace gpucrypt::kernels::rsa {

// A big-endian number in memory, aligned to 4.
struct StoredNumber {
  const uint32_t* words;
  unsigned word_count;

  // From the lowest. Those past the end are zeros.
  GPUCRYPT_FN uint32_t word(unsigned index) const {
    return index < word_count ? byte_swap(words[word_count - 1 - index]) : 0;
  }

  template <unsigned Count>
  GPUCRYPT_FN uint64_t bits_from(unsigned first) const {
    const unsigned index = first / 32;
    const unsigned shift = first % 32;
    uint64_t found = (word(index) | uint64_t{word(index + 1)} << 32) >> shift;
    if (Count > 32) found |= uint64_t{word(index + 2)} << 32 << (32 - shift);
    return found & ((uint64_t{1} << Count) - 1);
  }
};

template <class Limbs, unsigned PerLane>
struct Part {
  typename Limbs::Limb limbs[PerLane];
};

// The lanes that share a number.
template <class LimbsType, unsigned Lanes, unsigned PerLane>
class Group {
 public:
  using Limbs = LimbsType;
  using Word = typename Limbs::Word;
  using Number = Part<Limbs, PerLane>;  // as far as this lane holds it
  using Columns = uint64_t[PerLane];

  static constexpr unsigned per_lane = PerLane;
  static constexpr Word mask = (Word{1} << Limbs::bits) - 1;
  static_assert(PerLane >= 2 && PerLane < 32, "carries need two limbs, and columns would overflow");

  GPUCRYPT_FN Group()
      : rank_(lane_index() % Lanes),
        first_(lane_index() - rank_),
        above_(first_ + (rank_ + 1) % Lanes),
        below_(first_ + (rank_ + Lanes - 1) % Lanes) {}

  GPUCRYPT_FN unsigned rank() const { return rank_; }
  GPUCRYPT_FN unsigned first_lane() const { return first_; }

  // The top lane's neighbour is the first.
  GPUCRYPT_FN unsigned lane_above() const { return above_; }

  // `count` limbs of a stored number, from its limb `first`.
  GPUCRYPT_FN Number load(const StoredNumber& stored, unsigned first = 0,
                          unsigned count = Lanes * PerLane) const {
    // Or the compiler would keep each limb's position in registers from one load to the next.
    const unsigned lowest = keep_in_register(rank_) * PerLane;
    Number number;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) {
      const unsigned limb = lowest + j;
      const uint64_t bits = stored.bits_from<Limbs::bits>((first + limb) * Limbs::bits);
      number.limbs[j] = Limbs::from_integer(limb < count ? bits : 0);
    }
    return number;
  }

  GPUCRYPT_FN Number from_word(Word small) const {
    Number number{};
    number.limbs[0] = Limbs::from_integer(rank_ == 0 ? small : 0);
    return number;
  }

  // For a condition that is no secret.
  GPUCRYPT_FN static Number either(bool first, const Number& a, const Number& b) {
    Number number;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) number.limbs[j] = first ? a.limbs[j] : b.limbs[j];
    return number;
  }

  GPUCRYPT_FN Number add(const Number& a, const Number& b) const {
    Columns columns;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) {
      columns[j] = uint64_t{Limbs::to_integer(a.limbs[j])} + Limbs::to_integer(b.limbs[j]);
    }
    return from_columns(columns);
  }

  // Takes each carry only as far as the next lane's second limb, which has room for it.
  GPUCRYPT_FN Number from_columns(Columns& columns) const {
    pass_carries(columns);
    columns[1] += columns[0] >> Limbs::bits;
    columns[0] &= mask;
    return from_integers(columns);
  }

  // The one form of a number whose limbs are all within the mask.
  GPUCRYPT_FN Number fully_carried(const Number& number) const {
    Columns columns;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) columns[j] = Limbs::to_integer(number.limbs[j]);
    GPUCRYPT_NO_UNROLL
    for (unsigned round = 0; round < Lanes; ++round) pass_carries(columns);
    return from_integers(columns);
  }

  // Of numbers that are fully carried. Every lane gets the answer.
  GPUCRYPT_FN bool are_equal(const Number& a, const Number& b) const {
    Word difference = 0;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) {
      difference |= Limbs::raw(a.limbs[j]) ^ Limbs::raw(b.limbs[j]);
    }
    GPUCRYPT_NO_UNROLL
    for (unsigned round = 1; round < Lanes; ++round) {
      difference |= Limbs::from_lane(difference, above_);
    }
    return difference == 0;
  }

 private:
  // A number never fills its group, so nothing comes round from the top lane to the first.
  GPUCRYPT_FN void pass_carries(Columns& columns) const {
    uint64_t carry = 0;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) {
      carry += columns[j];
      columns[j] = carry & mask;
      carry >>= Limbs::bits;
    }
    constexpr bool carry_is_short = Limbs::bits >= 32;
    columns[0] += carry_is_short ? shuffle(carry, below_) : shuffle_wide(carry, below_);
  }

  GPUCRYPT_FN static Number from_integers(const Columns& columns) {
    Number number;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < PerLane; ++j) number.limbs[j] = Limbs::from_integer(columns[j]);
    return number;
  }

  unsigned rank_;
  unsigned first_;
  unsigned above_;
  unsigned below_;
};

}  // namespace gpucrypt::kernels::rsa
