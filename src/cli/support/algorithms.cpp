#include "src/cli/support/algorithms.h"

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

const gpucrypt_algorithm& algorithm_named(const std::string& name) {
  const gpucrypt_algorithm* algorithm = gpucrypt_algorithm_named(name.c_str());
  if (algorithm == nullptr) fail("unknown algorithm '{}': `gpucrypt info` lists them", name);
  return *algorithm;
}

std::vector<const gpucrypt_algorithm*> all_algorithms() {
  std::vector<const gpucrypt_algorithm*> all;
  while (const gpucrypt_algorithm* next = gpucrypt_algorithm_at(all.size())) all.push_back(next);
  return all;
}

bool is_serial(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction) {
  return has_flag(algorithm, direction == GPUCRYPT_ENCRYPT ? GPUCRYPT_SERIAL_ENCRYPTION
                                                           : GPUCRYPT_SERIAL_DECRYPTION);
}

}  // namespace gpucrypt::cli
