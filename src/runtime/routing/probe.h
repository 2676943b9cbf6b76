#pragma once

#include "src/device/buffer.h"

namespace gpucrypt {

// Copies through a kernel that does nothing else, by the route that a cipher would take.
void run_probe(const Input& in, const Output& out, const Order& order);

}  // namespace gpucrypt
