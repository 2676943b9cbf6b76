// The lines that b3sum and coreutils write and read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/cli/commands/sum/hash_type.h"

namespace gpucrypt::cli {

struct LineStyle {
  bool tagged = false;    // "SHA256 (name) = digest"
  bool binary = false;    // "digest *name"
  bool zero = false;      // ends in NUL, and nothing is escaped
  bool nameless = false;  // the digest alone
};

std::string checksum_line(const HashType& hash, const std::string& hex, const std::string& name,
                          const LineStyle& style);

// A name as it stands before ": OK".
std::string verdict_name(const HashType& hash, const std::string& name);

struct ListEntry {
  std::string name;
  std::string hex;  // in lower case, even if the line has Base64
  std::string tag;  // empty unless the line names its hash
};

// Reads the lines of one list.
class ListParser {
 public:
  // Takes a line without its "\n". Nothing if it is malformed.
  std::optional<ListEntry> parse(std::string_view line);

 private:
  std::optional<ListEntry> split_plain(std::string_view line, bool in_base64);

  // As from BSD's `sha256 -r`, with one blank before each name. So a name may begin with " " or
  // "*".
  bool single_blanks_ = false;
};

}  // namespace gpucrypt::cli
