// The kernels' two fields on the host, behind one interface. kernels/aead/aead.h explains sums.
#pragma once

#include <span>

#include "kernels/aead/aead.h"

namespace gpucrypt {

struct MacField {
  using Element = kernels::Element;

  Element (*from_unit)(const kernels::Unit& unit);
  Element (*add)(const Element& a, const Element& b);
  Element (*multiply)(const Element& a, const Element& b);
  Element (*power)(Element base, uint64_t exponent);
  Element (*fold)(const Element& key, const Element* sums, uint32_t count, uint32_t share,
                  uint64_t after);

  // The sum of bytes that start `skip`, 0 to 15, into a unit.
  Element (*sum)(const Element& key, unsigned skip, std::span<const uint8_t> bytes);

  // `total` is the sum of the padded AAD and ciphertext, times the key once more.
  kernels::Unit (*tag)(const Element& key, const kernels::Unit& mask, const Element& total,
                       uint64_t aad_size, uint64_t size);
};

extern const MacField ghash_field;
extern const MacField poly1305_field;

}  // namespace gpucrypt
