// Base64 (RFC 4648) without line breaks, over OpenSSL's block functions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpucrypt {

enum class Base64 {
  padded,    // ends in "=" or "==" where the bytes do not fill a group
  unpadded,  // never has "="
  lenient,   // padded, but the last character may have bits set that no byte uses
};

std::string to_base64(std::span<const uint8_t> bytes, Base64 form);

// Takes only the one text that to_base64() would give, unless the form is lenient. `bytes` is
// overwritten, so that a loop can use its memory again.
bool decode_base64(std::string_view text, Base64 form, std::string& bytes);

std::optional<std::string> from_base64(std::string_view text, Base64 form);

}  // namespace gpucrypt
