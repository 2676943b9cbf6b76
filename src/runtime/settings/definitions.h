// Each setting's name, meaning and syntax, for all the ways of giving it.
#pragma once

#include <span>

#include "src/runtime/settings/settings.h"

namespace gpucrypt {

struct SettingDefinition {
  const char* name;
  const char* preset;
  const char* accepts;
  const char* help;
  bool restarts_devices;
  bool (*parse)(std::string_view value, Settings& settings);
};

std::span<const SettingDefinition> setting_definitions();

// Throws an error that names the setting and what it accepts.
void parse_setting(const SettingDefinition& definition, std::string_view value, Settings& settings);

}  // namespace gpucrypt
