#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace gpucrypt {

// Formats as {fmt} does: text("{} of {:.1f}", 3, 4.5). Only text.cpp compiles that library, which
// links it statically and keeps every other file quick to compile.
std::string formatted_text(fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
using Format = fmt::format_string<const Arguments&...>;

template <class... Arguments>
std::string text(Format<Arguments...> format, const Arguments&... arguments) {
  return formatted_text(format, fmt::make_format_args(arguments...));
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
