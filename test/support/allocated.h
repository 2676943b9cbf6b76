#pragma once

#include "src/device/emulated/backend.h"

namespace gpucrypt::test {

// The bytes that the emulated devices hold in a place: all of them, or the one with this index.
inline size_t allocated(Place place, int device = -1) {
  size_t total = 0;
  for (const auto& each : device::emulated::allocations()) {
    if (each.place == place && (device < 0 || each.device == device)) total += each.size;
  }
  return total;
}

}  // namespace gpucrypt::test
