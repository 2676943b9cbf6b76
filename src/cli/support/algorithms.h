// The library's table of algorithms.
#pragma once

#include <gpucrypt.h>

#include <string>
#include <vector>

namespace gpucrypt::cli {

// Fails, naming it, if the library has no such algorithm.
const gpucrypt_algorithm& algorithm_named(const std::string& name);

std::vector<const gpucrypt_algorithm*> all_algorithms();

inline bool has_flag(const gpucrypt_algorithm& algorithm, unsigned flag) {
  return (algorithm.flags & flag) != 0;
}

// Whether each block of a cipher waits for the one before, which leaves a GPU nothing to do.
bool is_serial(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction);

}  // namespace gpucrypt::cli
