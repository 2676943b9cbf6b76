#define FMT_HEADER_ONLY
#include "src/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpucrypt {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

}  // namespace

std::string formatted_text(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string lower_case(std::string_view string) {
  std::string result(string);
  for (char& c : result) c = lower(c);
  return result;
}

std::string upper_case(std::string_view string) {
  std::string result(string);
  for (char& c : result) c = upper(c);
  return result;
}

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trimmed(std::string_view string) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = string.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return string.substr(first, string.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view string, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!string.empty()) {
    const size_t end = std::min(string.find_first_of(separators), string.size());
    if (const auto piece = trimmed(string.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    string.remove_prefix(std::min(end + 1, string.size()));
  }
  return pieces;
}

std::string in_quotes(std::string_view string) {
  constexpr size_t longest = 100;
  std::string shown(string.substr(0, longest));
  for (char& c : shown) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  }
  return text("\"{}{}", shown, string.size() > longest ? "...\"" : "\"");
}

std::string size_text(size_t bytes) {
  const char* unit = " bytes";
  for (const char* larger : {" KiB", " MiB", " GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return text("{}{}", bytes, unit);
}

}  // namespace gpucrypt
