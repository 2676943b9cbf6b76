// What the command needs beside src/base/text.h.
#pragma once

#include "src/base/spans.h"
#include "src/base/text.h"

namespace gpucrypt::cli {

std::string_view without_byte_order_mark(std::string_view text);
std::string_view without_line_end(std::string_view line);

// Fails if a file begins as the UTF-16 that Windows PowerShell writes.
void refuse_utf16(std::string_view start, const std::string& file_name);

std::string to_hex(std::span<const uint8_t> bytes);

// printf into a string.
[[gnu::format(printf, 1, 2)]] std::string formatted(const char* format, ...);

// "4 KiB", "1.5 GiB". It hides the library's, which never rounds.
std::string size_text(uint64_t bytes);

// Fails unless size_from_text() takes it.
uint64_t parse_size(std::string_view text);

}  // namespace gpucrypt::cli
