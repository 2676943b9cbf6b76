// Sizes as people read and type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpucrypt::cli {

// "4 KiB", "1.5 GiB".
std::string rounded_size(uint64_t bytes);

// Fails unless size_from_text() takes it.
uint64_t parse_size(std::string_view text);

}  // namespace gpucrypt::cli
