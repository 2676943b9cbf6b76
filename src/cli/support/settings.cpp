#include "src/cli/support/settings.h"

#include <cstdlib>
#include <map>

#include "src/base/values.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

std::map<std::string, std::string>& applied_settings() {
  static std::map<std::string, std::string> settings;
  return settings;
}

}  // namespace

void apply_setting(const std::string& name, const std::string& value) {
  check(gpucrypt_set(name.c_str(), value.c_str()));
  applied_settings()[name] = value;
}

std::string given_setting(const std::string& name) {
  const auto applied = applied_settings().find(name);
  const char* value = applied != applied_settings().end()
                          ? applied->second.c_str()
                          : secure_getenv(("GPUCRYPT_" + name).c_str());
  return value == nullptr ? "" : lower_case(trimmed(value));
}

bool is_quiet() { return switch_from_text(given_setting("QUIET")).value_or(false); }

void warn_unless_quiet(const std::string& text) {
  if (!is_quiet()) warn(text);
}

SettingOverride::SettingOverride(const char* name, const std::string& value)
    : name_(value.empty() ? nullptr : name) {
  if (name_ != nullptr) check(gpucrypt_set(name_, value.c_str()));
}

SettingOverride::~SettingOverride() {
  if (name_ == nullptr) return;
  const auto applied = applied_settings().find(name_);
  gpucrypt_set(name_, applied == applied_settings().end() ? nullptr : applied->second.c_str());
}

}  // namespace gpucrypt::cli
