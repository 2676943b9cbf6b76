// Kernels that belong to no algorithm.
#pragma once

#include "kernels/platform/span.h"

namespace gpucrypt::kernels {

// Takes a Span, and only copies it: the speed limit of a route.
extern const Kernel copy_span;

struct BoundaryParams {
  Span span;
  Unit* boundaries;
  uint32_t warps;
};

// Saves the unit before each warp's run, ahead of chained decryption in place.
extern const Kernel save_boundaries;

}  // namespace gpucrypt::kernels
