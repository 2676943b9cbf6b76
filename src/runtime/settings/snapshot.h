// From the text of each setting to the Settings that calls read.
#pragma once

#include "src/runtime/settings/definitions.h"

namespace gpucrypt {

// Throws an error that names the setting and what it accepts.
void check_value(const SettingDefinition& definition, std::string_view value);

// A bad value gives way to its preset, and is kept as Settings::error.
Settings make_snapshot(const std::vector<Settings::Value>& values);

}  // namespace gpucrypt
