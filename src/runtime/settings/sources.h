// Where settings come from: openssl.cnf, the environment and the program.
#pragma once

#include <optional>
#include <string>

namespace gpucrypt {

// Later ones win.
enum class SettingSource { configuration, environment, program };

// Throws, and changes nothing, if the name or value is bad. No value withdraws the source's.
void set_setting(SettingSource source, std::string_view name,
                 std::optional<std::string_view> value);

// Keeps a bad value as Settings::error, for a caller whose own failure would go unseen.
void set_setting_unchecked(SettingSource source, std::string_view name, std::string_view value);

// The value in force, as it was given. Throws if there is no such setting.
const std::string& get_setting(std::string_view name);

}  // namespace gpucrypt
