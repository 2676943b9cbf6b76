#include "src/base/values.h"

#include <charconv>
#include <cstdint>

#include "src/base/text.h"

namespace gpucrypt {
namespace {

// Zero for an unknown one.
size_t unit_named(std::string_view name) {
  if (name == "b") return 1;
  const size_t power = std::string_view("kmgt").find(name.front());
  const std::string_view rest = name.substr(1);
  const bool known =
      power != std::string_view::npos && (rest.empty() || rest == "b" || rest == "ib");
  return known ? size_t{1024} << (10 * power) : 0;
}

}  // namespace

std::optional<bool> switch_from_text(std::string_view value) {
  const std::string word = lower_case(trimmed(value));
  if (word == "1" || word == "on" || word == "yes" || word == "true") return true;
  if (word == "0" || word == "off" || word == "no" || word == "false") return false;
  return std::nullopt;
}

std::optional<size_t> size_from_text(std::string_view value, size_t bare_unit) {
  value = trimmed(value);
  size_t count = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), count);
  const std::string suffix = lower_case(trimmed({end, value.end()}));
  const size_t unit = suffix.empty() ? bare_unit : unit_named(suffix);
  if (error != std::errc() || unit == 0 || count > SIZE_MAX / unit) return std::nullopt;
  return count * unit;
}

}  // namespace gpucrypt
