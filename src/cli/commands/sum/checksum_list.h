// The lines that b3sum and sha256sum write and read.
#pragma once

#include <gpucrypt.h>

#include <optional>
#include <string>
#include <string_view>

namespace gpucrypt::cli {

// b3sum's conventions hold for BLAKE3, and those of coreutils for the other hashes.
bool is_blake3(const gpucrypt_algorithm& hash);

struct LineStyle {
  bool tagged = false;    // "SHA256 (name) = digest"
  bool binary = false;    // "digest *name"
  bool zero = false;      // ends in NUL, and nothing is escaped
  bool nameless = false;  // the digest alone
};

std::string checksum_line(const gpucrypt_algorithm& hash, const std::string& hex,
                          const std::string& name, const LineStyle& style);

// A name as it stands before ": OK".
std::string verdict_name(const gpucrypt_algorithm& hash, const std::string& name);

struct ListEntry {
  std::string name;
  std::string hex;                 // in lower case
  const gpucrypt_algorithm* hash;  // null unless the line is tagged
};

// Takes a line without its "\n". Nothing if it is malformed.
std::optional<ListEntry> parse_checksum_line(std::string_view line);

}  // namespace gpucrypt::cli
