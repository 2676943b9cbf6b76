// Bech32 (BIP 173, without its limit on length), in which age writes its keys.
//
// These work in the caller's memory, since a key may be secret. A `prefix` is the human-readable
// part with its separator "1".
#pragma once

#include "src/age/format/bytes.h"

namespace gpucrypt::age {

// The characters after the prefix.
constexpr size_t bech32_size(size_t bytes) { return (8 * bytes + 4) / 5 + 6; }

// Writes the prefix and bech32_size() more characters, all in the prefix's letter case.
void to_bech32(std::string_view prefix, ConstBytes key, char* text);

// Whether the text is in one letter case and has the right checksum, whatever it holds.
bool is_bech32(std::string_view text);

// False unless the text holds exactly so many bytes.
bool from_bech32(std::string_view prefix, std::string_view text, Bytes key);

// In either letter case.
bool has_prefix(std::string_view text, std::string_view prefix);

}  // namespace gpucrypt::age
