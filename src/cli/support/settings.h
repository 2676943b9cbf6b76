// The library's settings, as the command line and the environment give them.
#pragma once

#include <string>

namespace gpucrypt::cli {

void apply_setting(const std::string& name, const std::string& value);

// A setting as apply_setting() or else the environment gave it, trimmed and in lower case; empty
// if neither did. Unlike gpucrypt_describe(), this starts no device.
std::string given_setting(const std::string& name);

bool is_quiet();

// A warning that QUIET silences.
void warn_unless_quiet(const std::string& text);

// Changes a setting until the end of a scope. An empty value changes nothing.
class SettingOverride {
 public:
  SettingOverride(const char* name, const std::string& value);
  SettingOverride(const SettingOverride&) = delete;
  SettingOverride& operator=(const SettingOverride&) = delete;
  ~SettingOverride();

 private:
  const char* name_;  // null if nothing was changed
};

}  // namespace gpucrypt::cli
