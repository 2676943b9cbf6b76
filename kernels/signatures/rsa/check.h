// One faulty CRT signature gives the key away. So a second kernel, which uses only the public key,
// verifies the very bytes that would be released.
#pragma once

#include "kernels/signatures/rsa/shape.h"

namespace gpucrypt::kernels::rsa {

template <class Shape>
struct Check {
  using Params = rsa::Params;
  using Number = typename Shape::Number;

  static constexpr unsigned threads = Shape::threads;
  static constexpr unsigned blocks_per_sm = Shape::blocks_per_sm;
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN static void run(const Params& params) {
    Shape::for_each_request(params.count, [&](size_t request, bool is_own) {
      const size_t row = request * Shape::words;
      const KeyRecord& key = params.keys[params.key_of_request[request]];
      const typename Shape::ModuloN ring(Shape::whole(key.modulus));
      const auto load = [&](const uint32_t* number) { return ring.load(Shape::whole(number)); };

      const Number base = ring.multiply(load(params.unchecked + row), load(key.radix_powers[1]));
      const Number power = ring.public_power(base, load(key.radix_powers[0]), key.public_exponent,
                                             params.any_blinding_exponent | 1);
      const bool is_right = ring.are_equal(ring.plain_form(power), load(params.inputs + row));

      if (!is_own) return;
      for (unsigned index = ring.rank(); index < Shape::words; index += 2 * Shape::lanes) {
        params.signatures[row + index] = is_right ? params.unchecked[row + index] : 0;
      }
      if (ring.rank() == 0) params.verdicts[request] = is_right ? 1 : 0;
    });
  }
};

}  // namespace gpucrypt::kernels::rsa
