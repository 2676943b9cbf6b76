#pragma once

#include "test/support/fixture.h"

namespace gpucrypt::test {

// How far past aligned addresses a call's input and output start. Equal ones mean in place.
struct Offsets {
  size_t in;
  size_t out;
  gpucrypt_place place;
};

// Each side has every offset once, and a few more are in place.
inline std::vector<Offsets> offsets_to_try() {
  std::vector<Offsets> all;
  for (size_t i = 0; i < 16; ++i) {
    all.push_back({i, (5 * i + 3) % 16, GPUCRYPT_GPU});
    if (i % 3 == 1) all.push_back({i, i, i % 2 == 0 ? GPUCRYPT_GPU : GPUCRYPT_PINNED});
  }
  return all;
}

}  // namespace gpucrypt::test
