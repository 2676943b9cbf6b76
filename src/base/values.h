// Switches and sizes as users write them, for the settings and the command alike.
#pragma once

#include <optional>
#include <string_view>

namespace gpucrypt {

// "1", "on", "yes" or "true", or their opposites, in any letter case.
std::optional<bool> switch_from_text(std::string_view value);

// "16", "4K", "8MiB" or "1 gb", in powers of 1024. A number alone counts in `bare_unit`.
std::optional<size_t> size_from_text(std::string_view value, size_t bare_unit = 1);

}  // namespace gpucrypt
