// The same memory seen as text or as bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gpucrypt {

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

}  // namespace gpucrypt
