// The RSA private operation, by the Chinese remainder theorem (CRT).
#pragma once

#include "kernels/signatures/rsa/shape.h"

namespace gpucrypt::kernels::rsa {

// The first powers of a number, in shared memory. Each thread has its own limbs of each.
template <class Shape>
class PowerTable {
 public:
  using Limbs = typename Shape::Limbs;
  using Word = typename Limbs::Word;
  using Number = typename Shape::Number;

  static constexpr unsigned entries = 1U << Shape::window;
  static constexpr unsigned bytes = entries * Shape::per_lane * Shape::threads * sizeof(Word);

  GPUCRYPT_FN static Word& cell(unsigned entry, unsigned limb, unsigned thread = thread_index()) {
    auto* cells = reinterpret_cast<Word*>(shared_memory());
    return cells[(entry * Shape::per_lane + limb) * Shape::threads + thread];
  }

  GPUCRYPT_FN static void put(unsigned entry, const Number& number) {
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < Shape::per_lane; ++j) cell(entry, j) = Limbs::raw(number.limbs[j]);
  }

  // Reads every entry, since the index is a secret.
  GPUCRYPT_FN static Number get(unsigned index) {
    Word found[Shape::per_lane] = {};
    GPUCRYPT_UNROLL
    for (unsigned entry = 0; entry < entries; ++entry) {
      // Hidden from the compiler, which might otherwise load only the entry that is wanted.
      const uint32_t ones = keep_in_register(entry == index ? ~0U : 0);
      const auto wanted = static_cast<Word>(uint64_t{ones} << 32 | ones);
      GPUCRYPT_UNROLL
      for (unsigned j = 0; j < Shape::per_lane; ++j) found[j] |= cell(entry, j) & wanted;
    }
    Number number;
    GPUCRYPT_UNROLL
    for (unsigned j = 0; j < Shape::per_lane; ++j) number.limbs[j] = Limbs::from_raw(found[j]);
    return number;
  }

  GPUCRYPT_FN static void wipe() {
    GPUCRYPT_NO_UNROLL
    for (unsigned entry = 0; entry < entries; ++entry) put(entry, Number{});
  }
};

template <class Shape>
struct Sign {
  using Params = rsa::Params;
  using Limbs = typename Shape::Limbs;
  using Number = typename Shape::Number;
  using ModuloPrime = typename Shape::ModuloPrime;
  using ModuloN = typename Shape::ModuloN;
  using Table = PowerTable<Shape>;

  static constexpr unsigned threads = Shape::threads;
  static constexpr unsigned blocks_per_sm = Shape::blocks_per_sm;
  static constexpr unsigned shared_bytes = Table::bytes;

  GPUCRYPT_FN static void run(const Params& params) {
    Shape::for_each_request(params.count, [&](size_t request, bool is_own) {
      const KeyRecord& key = params.keys[params.key_of_request[request]];
      const Number signature = combine(key, residue(params, key, request));
      store(signature, is_own, params.unchecked + request * Shape::words);
      Table::wipe();
    });
  }

  // The signature modulo this lane's prime, in Montgomery form.
  //
  // The input m is blinded with a random r as Ebeid and Lambert do it (WESS 2010), which needs no
  // inverse: with u = m r^(e - 1), m^d is u (u r)^(d - 1).
  GPUCRYPT_FN static Number residue(const Params& params, const KeyRecord& key, size_t request) {
    const unsigned side = lane_index() / Shape::lanes % 2;
    const KeyRecord::Prime& prime = key.primes[side];
    const ModuloPrime field(Shape::half(prime.value));
    const Number one = field.load(Shape::half(prime.radix_powers[0]));
    const Number r =
        field.load(Shape::half(params.blinding + (2 * request + side) * (Shape::words / 2)));
    const Number u = field.multiply(
        reduced(field, prime, Shape::whole(params.inputs + request * Shape::words)),
        field.public_power(r, one, key.public_exponent - 1, params.any_blinding_exponent));
    fill_table(field, one, field.multiply(u, r));
    return field.multiply(u, secret_power(field, Shape::half(prime.exponent)));
  }

  // The input is twice as long as the prime, so it goes into Montgomery form in two halves.
  GPUCRYPT_FN static Number reduced(const ModuloPrime& field, const KeyRecord::Prime& prime,
                                    const StoredNumber& input) {
    Number sum{};
    GPUCRYPT_NO_UNROLL
    for (unsigned i = 0; i < 2; ++i) {
      const Number half = field.load(input, i * Shape::used_limbs, Shape::used_limbs);
      sum =
          field.add(sum, field.multiply(half, field.load(Shape::half(prime.radix_powers[i + 1]))));
    }
    return sum;
  }

  GPUCRYPT_FN static void fill_table(const ModuloPrime& field, const Number& one,
                                     const Number& base) {
    Table::put(0, one);
    Table::put(1, base);
    Number power = base;
    GPUCRYPT_NO_UNROLL
    for (unsigned entry = 2; entry < Table::entries; ++entry) {
      power = field.multiply(power, base);
      Table::put(entry, power);
    }
  }

  // Of the table's number. Every window costs the same, whatever its bits.
  GPUCRYPT_FN static Number secret_power(const ModuloPrime& field, const StoredNumber& exponent) {
    const auto digit = [&](unsigned place) {
      return static_cast<unsigned>(exponent.bits_from<Shape::window>(place * Shape::window));
    };
    unsigned place = divide_up(16 * Shape::words, Shape::window) - 1;
    Number power = Table::get(digit(place));
    GPUCRYPT_NO_UNROLL
    while (place-- != 0) {
      const unsigned index = digit(place);
      GPUCRYPT_NO_UNROLL
      for (unsigned step = 0; step <= Shape::window; ++step) {
        Number factor = power;
        if (step == Shape::window) factor = Table::get(index);
        power = field.template multiply<Shape::unrolled>(power, factor);
      }
    }
    return power;
  }

  // The sum of each residue times its prime's weight. Unlike the usual formula, this one compares
  // and subtracts nothing.
  GPUCRYPT_FN static Number combine(const KeyRecord& key, const Number& residue) {
    const ModuloN ring(Shape::whole(key.modulus));
    Number sum{};
    GPUCRYPT_NO_UNROLL
    for (unsigned side = 0; side < 2; ++side) {
      Number widened;
      GPUCRYPT_UNROLL
      for (unsigned j = 0; j < Shape::per_lane; ++j) {
        const auto limb =
            Limbs::from_lane(Limbs::raw(residue.limbs[j]), lane_index() + side * Shape::lanes);
        widened.limbs[j] = Limbs::from_raw(ring.rank() < Shape::lanes ? limb : 0);
      }
      sum = ring.add(sum, ring.multiply(widened, ring.load(Shape::whole(key.primes[side].weight))));
    }
    return ring.plain_form(sum);
  }

  // A word may need limbs of two lanes, so they pass through the table.
  GPUCRYPT_FN static void store(const Number& number, bool is_own, uint32_t* out) {
    constexpr unsigned lanes = 2 * Shape::lanes;
    const unsigned rank = lane_index() % lanes;
    const auto limb = [&](unsigned index) -> uint64_t {
      if (index >= lanes * Shape::per_lane) return 0;
      const unsigned holder = thread_index() - rank + index / Shape::per_lane;
      return Limbs::to_integer(Limbs::from_raw(Table::cell(0, index % Shape::per_lane, holder)));
    };
    Table::put(0, number);
    sync_warp();
    GPUCRYPT_NO_UNROLL
    for (unsigned index = rank; is_own && index < Shape::words; index += lanes) {
      const unsigned first = 32 * index / Limbs::bits;
      const unsigned skipped = 32 * index % Limbs::bits;
      uint64_t word = limb(first) >> skipped | limb(first + 1) << (Limbs::bits - skipped);
      if constexpr (Limbs::bits < 32) word |= limb(first + 2) << (2 * Limbs::bits - skipped);
      out[Shape::words - 1 - index] = byte_swap(static_cast<uint32_t>(word));
    }
    sync_warp();
  }
};

}  // namespace gpucrypt::kernels::rsa
