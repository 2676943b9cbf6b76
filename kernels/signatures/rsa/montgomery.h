// Montgomery multiplication across a group of lanes.
//
// R is 2 to the power of all the bits in the group's first `UsedLanes` lanes, and the *Montgomery
// form* of x is x R modulo n. R is so far above n that results stay below 2n by themselves, and
// there is no final subtraction to give a secret away.
#pragma once

#include "kernels/signatures/rsa/number.h"

namespace gpucrypt::kernels::rsa {

template <class GroupType, unsigned UsedLanes>
class Montgomery : public GroupType {
 public:
  using Limbs = typename GroupType::Limbs;
  using Limb = typename Limbs::Limb;
  using Word = typename Limbs::Word;
  using Number = typename GroupType::Number;
  using GroupType::mask;
  using GroupType::per_lane;

  GPUCRYPT_FN explicit Montgomery(const StoredNumber& modulus)
      : modulus_(this->load(modulus)),
        reducer_(-inverse_of(static_cast<Word>(modulus.bits_from<Limbs::bits>(0)))) {}

  // a b / R modulo n, where a b < n R. Unrolling costs code, and lets a lone warp overlap its rows.
  template <bool Unrolled = false>
  GPUCRYPT_FN Number multiply(const Number& a, const Number& b) const {
    typename GroupType::Columns columns;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < per_lane; ++j) columns[j] = -bias_to_come(j);
    Limb factor = from_lane(b.limbs[0], this->first_lane());
    if constexpr (Unrolled) {
      GPUCRYPT_UNROLL
      for (unsigned lane = 0; lane < UsedLanes; ++lane) add_rows(columns, a, b, lane, factor);
    } else {
      GPUCRYPT_NO_UNROLL
      for (unsigned lane = 0; lane < UsedLanes; ++lane) add_rows(columns, a, b, lane, factor);
    }
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < per_lane; ++j) columns[j] += bias_to_come(j);
    return this->from_columns(columns);
  }

  // Takes a number out of Montgomery form, and below n unless it is a multiple of n.
  GPUCRYPT_FN Number plain_form(const Number& number) const {
    return this->fully_carried(multiply(number, this->from_word(1)));
  }

  // In Montgomery form, for an exponent that is no secret. `any_exponent` has each bit that is set
  // in the exponent of any lane of the warp, so that all lanes take the same steps.
  GPUCRYPT_FN Number public_power(const Number& base, const Number& one, uint64_t exponent,
                                  uint64_t any_exponent) const {
    unsigned bit = 63;
    while (bit != 0 && (any_exponent >> bit) == 0) --bit;
    Number power = this->either((exponent >> bit & 1) != 0, base, one);
    GPUCRYPT_NO_UNROLL
    for (unsigned step = 2 * bit; step-- != 0;) {
      const bool squares = step % 2 != 0;
      if (!squares && (any_exponent >> (step / 2) & 1) == 0) continue;
      const Number factor = this->either((exponent >> (step / 2) & 1) != 0, base, one);
      power = multiply(power, this->either(squares, power, factor));
    }
    return power;
  }

 private:
  // Modulo 2^64 or 2^32. An odd number is its own inverse to 3 bits, and each step doubles that.
  GPUCRYPT_FN static Word inverse_of(Word odd) {
    Word inverse = odd;
    for (unsigned right = 3; right < Limbs::bits; right *= 2) inverse *= 2 - odd * inverse;
    return inverse;
  }

  GPUCRYPT_FN static Limb from_lane(Limb limb, unsigned lane) {
    return Limbs::from_raw(Limbs::from_lane(Limbs::raw(limb), lane));
  }

  // What products will add to a column beyond their value, until it leaves the lane's low end. The
  // column starts that much short, which saves correcting each product.
  GPUCRYPT_FN static constexpr uint64_t bias_to_come(unsigned column) {
    return 2 * (smaller(column + 1, per_lane) * Limbs::low_bias + column * Limbs::high_bias);
  }

  // A row for each limb of b that one lane holds. `factor` is fetched a row ahead.
  GPUCRYPT_FN void add_rows(typename GroupType::Columns& columns, const Number& a, const Number& b,
                            unsigned lane, Limb& factor) const {
    GPUCRYPT_UNROLL
    for (unsigned i = 1; i <= per_lane; ++i) {
      const Limb next = from_lane(b.limbs[i % per_lane], this->first_lane() + lane + i / per_lane);
      add_row(columns, a, factor);
      factor = next;
    }
  }

  // Adds a times `factor`, then the multiple of n that clears the lowest limb, and drops that limb.
  GPUCRYPT_FN void add_row(typename GroupType::Columns& columns, const Number& a,
                           Limb factor) const {
    uint64_t sums[per_lane + 1];
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < per_lane; ++j) sums[j] = columns[j];
    sums[per_lane] = -bias_to_come(per_lane);

    add_product(sums, a, factor);
    const Word quotient = static_cast<Word>(sums[0]) * reducer_ & mask;
    add_product(sums, modulus_, from_lane(Limbs::from_integer(quotient), this->first_lane()));

    sums[1] += sums[0] >> Limbs::bits;
    sums[per_lane] += Limbs::from_lane(sums[0] & mask, this->lane_above());
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < per_lane; ++j) columns[j] = sums[j + 1];
  }

  GPUCRYPT_FN static void add_product(uint64_t (&sums)[per_lane + 1], const Number& number,
                                      Limb factor) {
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < per_lane; ++j) {
      Limbs::multiply_add(number.limbs[j], factor, sums[j], sums[j + 1]);
    }
  }

  Number modulus_;
  Word reducer_;  // -1 / n, modulo a limb
};

}  // namespace gpucrypt::kernels::rsa
