// Bech32, in which age writes its keys.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "src/base/spans.h"

namespace gpucrypt::age {

using Bytes = std::span<uint8_t>;
using ConstBytes = std::span<const uint8_t>;

// Bech32 (BIP 173) of a 32-byte key. These work in the caller's memory, since a key may be secret.
// `prefix` is the human-readable part with its separator "1".
constexpr size_t bech32_key_size = 32;
constexpr size_t bech32_data_size = 58;

// Writes the prefix and `bech32_data_size` more characters, all in the prefix's letter case.
void to_bech32(std::string_view prefix, std::span<const uint8_t, bech32_key_size> key, char* text);

// Whether the text is in one letter case and has the right checksum, whatever it holds.
bool is_bech32(std::string_view text);

bool from_bech32(std::string_view prefix, std::string_view text,
                 std::span<uint8_t, bech32_key_size> key);

// In either letter case.
bool has_prefix(std::string_view text, std::string_view prefix);

}  // namespace gpucrypt::age
