// How a launch's requests are spread over lanes.
#pragma once

#include "kernels/signatures/rsa/limbs.h"
#include "kernels/signatures/rsa/montgomery.h"
#include "kernels/signatures/rsa/rsa.h"

namespace gpucrypt::kernels::rsa {

struct Tuning {
  unsigned lanes;     // for each prime
  unsigned per_lane;  // limbs
  unsigned window;    // the bits of the exponent that one multiplication serves
  unsigned threads;
  unsigned blocks_per_sm;
  bool unrolled = false;
};

// A request has two groups of lanes side by side, one for each prime. Together they are one group
// for numbers of the modulus's size.
template <unsigned Bits, class LimbsType, Tuning Tuned>
struct Shape {
  using Limbs = LimbsType;
  static constexpr unsigned lanes = Tuned.lanes;
  static constexpr unsigned per_lane = Tuned.per_lane;
  static constexpr unsigned window = Tuned.window;
  static constexpr unsigned threads = Tuned.threads;
  static constexpr unsigned blocks_per_sm = Tuned.blocks_per_sm;
  static constexpr bool unrolled = Tuned.unrolled;
  static constexpr unsigned words = Bits / 32;

  // R must be above 16 n, since a factor may be a sum of two results.
  static constexpr unsigned used_lanes = divide_up(Bits / 2 + 4, per_lane* Limbs::bits);
  static constexpr unsigned used_limbs = used_lanes * per_lane;
  static_assert(used_lanes <= lanes && 2 * lanes <= warp_size);

  using ModuloPrime = Montgomery<Group<Limbs, lanes, per_lane>, used_lanes>;
  using ModuloN = Montgomery<Group<Limbs, 2 * lanes, per_lane>, 2 * used_lanes>;
  using Number = Part<Limbs, per_lane>;

  static constexpr unsigned requests_per_warp = warp_size / (2 * lanes);
  static constexpr unsigned requests_per_block = threads / warp_size * requests_per_warp;

  GPUCRYPT_FN static StoredNumber whole(const uint32_t* number) { return {number, words}; }
  GPUCRYPT_FN static StoredNumber half(const uint32_t* number) { return {number, words / 2}; }

  // Calls `body(request, is_own)`. Lanes that are left over must keep in step with their warp, so
  // they repeat the last request, and write nothing.
  template <class Body>
  GPUCRYPT_FN static void for_each_request(unsigned count, Body body) {
    if (!Limbs::is_compiled) return;
    const unsigned place = lane_index() / (2 * lanes);
    // The shuffle tells the compiler that the warp stays together, which halves the code.
    const unsigned warp = shuffle(warp_index(), 0);
    GPUCRYPT_NO_UNROLL
    for (unsigned first = block_index() * requests_per_block + warp * requests_per_warp;
         first < count; first += block_count() * requests_per_block) {
      const bool is_own = place < requests_per_warp && first + place < count;
      body(size_t{is_own ? first + place : count - 1}, is_own);
    }
  }

  static constexpr Variant variant(const Kernel& sign, const Kernel& check) {
    return {&sign, &check, requests_per_block, used_limbs * Limbs::bits};
  }
};

}  // namespace gpucrypt::kernels::rsa
