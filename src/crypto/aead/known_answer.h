// The message of an AEAD's known-answer check.
#pragma once

#include <vector>

#include "src/algorithms/algorithm.h"

namespace gpucrypt {

// A sample is staged at each of these distances from its usual place, so as to reach both the bulk
// kernel for aligned data and the other.
inline constexpr size_t staging_offsets[] = {0, 7};

// It is sealed first, and then opened twice: with its tag, and with one bit of that changed.
class AeadSample {
 public:
  // Fills every output at first, so that zeros and verdicts must have been written.
  static constexpr uint8_t unwritten = 0xa5;

  AeadSample(const Algorithm& algorithm, size_t size);

  gpucrypt_aead_item sealing();
  gpucrypt_aead_item opening();
  gpucrypt_aead_item opening_with_wrong_tag();

  // All that the three have written.
  void append_outputs(std::vector<uint8_t>& to) const;

 private:
  using Data = std::vector<uint8_t>;

  gpucrypt_aead_item item(const Data& in, Data& out, Data& tag) const;

  Data key_;
  Data plaintext_;
  Data sealed_;
  Data opened_;
  Data rejected_;
  Data tag_;
  Data wrong_tag_;
};

}  // namespace gpucrypt
