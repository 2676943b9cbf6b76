#include "src/cli/commands/sum/checksum_list.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "src/base/text.h"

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

Spelling spell(const gpucrypt_algorithm& hash, const std::string& name) {
  const bool b3sum = is_blake3(hash);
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

std::optional<ListEntry> split_plain(std::string_view line) {
  const size_t end = line.find_first_not_of(hex_digits);
  if (end == 0 || end == npos || blanks.find(line[end]) == npos) return {};
  std::string_view name = line.substr(end + 1);
  if (name.size() > 1 && (name[0] == ' ' || name[0] == '*')) name.remove_prefix(1);
  return ListEntry{std::string(name), lower_case(line.substr(0, end)), nullptr};
}

// Also takes what `openssl dgst` prints: "SHA2-256(name)= digest".
std::optional<ListEntry> split_tagged(std::string_view line) {
  const size_t open = line.find('(');
  const size_t close = line.rfind(')');
  if (open == npos || close == npos || close < open) return {};
  const std::string_view rest = trimmed(line.substr(close + 1));
  if (!rest.starts_with('=')) return {};
  const std::string_view hex = trimmed(rest.substr(1));
  const auto* hash = gpucrypt_algorithm_named(std::string(trimmed(line.substr(0, open))).c_str());
  if (hash == nullptr || hash->kind != GPUCRYPT_KIND_HASH ||
      hex.find_first_not_of(hex_digits) != npos) {
    return {};
  }
  return ListEntry{std::string(line.substr(open + 1, close - open - 1)), lower_case(hex), hash};
}

}  // namespace

bool is_blake3(const gpucrypt_algorithm& hash) { return std::string_view(hash.name) == "blake3"; }

std::string checksum_line(const gpucrypt_algorithm& hash, const std::string& hex,
                          const std::string& name, const LineStyle& style) {
  const char end = style.zero ? '\0' : '\n';
  if (style.nameless) return hex + end;
  const auto [prefix, shown] = style.zero ? Spelling{"", name} : spell(hash, name);
  if (!style.tagged) return prefix + hex + (style.binary ? " *" : "  ") + shown + end;
  return prefix + upper_case(hash.name) + " (" + shown + ") = " + hex + end;
}

std::string verdict_name(const gpucrypt_algorithm& hash, const std::string& name) {
  if (!is_blake3(hash) && name.find('\n') == npos) return name;
  const auto [prefix, shown] = spell(hash, name);
  return prefix + shown;
}

std::optional<ListEntry> parse_checksum_line(std::string_view line) {
  if (line.find('\0') != npos) return {};
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  std::optional<ListEntry> entry = split_plain(line);
  if (!entry) entry = split_tagged(line);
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
