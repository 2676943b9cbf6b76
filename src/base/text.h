#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gpucrypt {

// Joins strings and integers.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string result;
  const auto append = [&result](const auto& part) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(part)>>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

// These ignore the host's locale.
std::string lower_case(std::string_view string);
std::string upper_case(std::string_view string);
bool same_but_for_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view string);

// The trimmed, non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view string, std::string_view separators);

// A user's text for a message: quoted, shortened, and without control characters.
std::string in_quotes(std::string_view string);

// "4 KiB", "100 bytes".
std::string size_text(size_t bytes);

}  // namespace gpucrypt
