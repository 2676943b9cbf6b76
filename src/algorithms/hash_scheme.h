// What the algorithm table knows of a hash.
#pragma once

#include "kernels/hashes/hash.h"
#include "src/algorithms/algorithm.h"

namespace gpucrypt {

struct HashScheme {
  const kernels::HashFunction& function;

  // BLAKE3: one message is parallel work, and OpenSSL lacks it.
  bool is_tree = false;

  // Its output has any length. Unless it is a tree, it is a sponge, as SHAKE is.
  bool is_extendable = false;
};

}  // namespace gpucrypt
