#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gpucrypt::tool {

std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);
std::string to_hex(std::span<const uint8_t> bytes);

// printf into a string.
[[gnu::format(printf, 1, 2)]] std::string formatted(const char* format, ...);

// "4 KiB", "1.5 GiB".
std::string size_text(uint64_t bytes);

// Reads "16", "4K", "8MiB" or "1 gb", in powers of 1024.
uint64_t parse_size(std::string_view text);

}  // namespace gpucrypt::tool
