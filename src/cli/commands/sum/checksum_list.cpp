#include "src/cli/commands/sum/checksum_list.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "src/base/base64.h"
#include "src/base/spans.h"
#include "src/base/text.h"
#include "src/cli/support/hex.h"

namespace gpucrypt::cli {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
constexpr std::string_view blanks = " \t";
constexpr size_t npos = std::string_view::npos;
// The characters that are escaped, and the letters that stand for them. b3sum has the first two.
constexpr std::string_view special = "\\\n\r";
constexpr std::string_view letters = "\\nr";

// b3sum prints U+FFFD in place of what is not UTF-8.
std::string as_utf8(const std::string& name) {
  using Json = nlohmann::json;
  return Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace));
}

struct Spelling {
  std::string prefix;  // a backslash that begins the line, if anything is escaped
  std::string name;
};

Spelling spell(const HashType& hash, const std::string& name) {
  const bool b3sum = hash.is_blake3();
  Spelling spelling;
  for (const char each : b3sum ? as_utf8(name) : name) {
    const size_t index = special.substr(0, b3sum ? 2 : npos).find(each);
    if (index != npos) spelling.name += spelling.prefix = "\\";
    spelling.name += index != npos ? letters[index] : each;
  }
  return spelling;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::optional<std::string> unescaped(std::string_view text) {
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      name += text[i];
    } else if (++i < text.size() && letters.find(text[i]) != npos) {
      name += special[letters.find(text[i])];
    } else {
      return {};
    }
  }
  return name;
}

bool is_hex(std::string_view word) {
  return !word.empty() && word.find_first_not_of(hex_digits) == npos;
}

// As `cksum --base64` writes a digest. Empty if it is not that.
std::string base64_as_hex(std::string_view word) {
  return to_hex(as_bytes(from_base64(word, Base64::padded).value_or("")));
}

// Also takes what `openssl dgst` prints: "SHA2-256(name)= digest".
std::optional<ListEntry> split_tagged(std::string_view line) {
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (open == npos || close == npos || close < open) return {};
  const std::string_view tag = trimmed(line.substr(0, open));
  const std::string_view rest = trimmed(line.substr(close + 1));
  const auto is_graphic = [](char c) { return c > ' ' && c <= '~'; };
  if (tag.empty() || !std::ranges::all_of(tag, is_graphic) || !rest.starts_with('=')) return {};
  const std::string_view digest = trimmed(rest.substr(1));
  const std::string hex = is_hex(digest) ? lower_case(digest) : base64_as_hex(digest);
  if (hex.empty()) return {};
  return ListEntry{std::string(line.substr(open + 1, close - open - 1)), hex, std::string(tag)};
}

}  // namespace

std::string checksum_line(const HashType& hash, const std::string& hex, const std::string& name,
                          const LineStyle& style) {
  const char end = style.zero ? '\0' : '\n';
  if (style.nameless) return hex + end;
  const auto [prefix, shown] = style.zero ? Spelling{"", name} : spell(hash, name);
  if (!style.tagged) return prefix + hex + (style.binary ? " *" : "  ") + shown + end;
  return prefix + hash.tag() + " (" + shown + ") = " + hex + end;
}

std::string verdict_name(const HashType& hash, const std::string& name) {
  if (!hash.is_blake3() && name.find('\n') == npos) return name;
  const auto [prefix, shown] = spell(hash, name);
  return prefix + shown;
}

std::optional<ListEntry> ListParser::split_plain(std::string_view line, bool in_base64) {
  const size_t end = line.find_first_of(blanks);
  if (end == npos) return {};
  const std::string_view digest = line.substr(0, end);
  const std::string hex = in_base64        ? base64_as_hex(digest)
                          : is_hex(digest) ? lower_case(digest)
                                           : "";
  if (hex.empty()) return {};
  std::string name(line.substr(end + 1));
  if (name.size() < 2 || (name[0] != ' ' && name[0] != '*')) {
    single_blanks_ = single_blanks_ || !in_base64;
  } else if (!single_blanks_ || !exists(name)) {
    name.erase(0, 1);
  }
  return ListEntry{name, hex, ""};
}

std::optional<ListEntry> ListParser::parse(std::string_view line) {
  if (line.find('\0') != npos) return {};
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  std::optional<ListEntry> entry = split_plain(line, false);
  if (!entry) entry = split_tagged(line);
  if (!entry) entry = split_plain(line, true);
  if (!entry) return {};
  const std::optional<std::string> name = escaped ? unescaped(entry->name) : entry->name;
  if (!name) return {};
  // A bare carriage return is half of a line end, unless b3sum has listed a file so named.
  const bool line_end = entry->name.ends_with('\r') && !exists(*name);
  entry->name = name->substr(0, name->size() - (line_end ? 1 : 0));
  // Blanks after a name count, unless only the name without them is a file.
  const std::string bare = entry->name.substr(0, entry->name.find_last_not_of(blanks) + 1);
  if (bare != entry->name && !exists(entry->name) && exists(bare)) entry->name = bare;
  return entry->name.empty() ? std::nullopt : entry;
}

}  // namespace gpucrypt::cli
