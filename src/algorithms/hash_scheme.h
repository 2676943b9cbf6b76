// What the algorithm table knows of a hash.
#pragma once

#include "kernels/hashes/hash.h"
#include "src/algorithms/algorithm.h"

namespace gpucrypt {

struct HashScheme {
  const kernels::HashFunction& function;

  // BLAKE3: one message is parallel work, its digest has any length, and OpenSSL lacks it.
  bool is_tree = false;
};

}  // namespace gpucrypt
