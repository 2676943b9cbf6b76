#pragma once

#include <openssl/crypto.h>

#include <cstdint>
#include <span>
#include <string>

#include "src/base/text.h"

namespace gpucrypt::cli {

// In lower case.
inline std::string to_hex(std::span<const uint8_t> bytes) {
  std::string hex(2 * bytes.size(), '\0');
  OPENSSL_buf2hexstr_ex(hex.data(), hex.size() + 1, nullptr, bytes.data(), bytes.size(), '\0');
  return lower_case(hex);
}

}  // namespace gpucrypt::cli
