#include "src/runtime/settings/snapshot.h"

namespace gpucrypt {
namespace {

Shortcut shortcut_for(const Settings& settings, const Algorithm& algorithm) {
  if (settings.policy == Policy::cpu ||
      (settings.policy == Policy::automatic && settings.device_kind == DeviceKind::none)) {
    return {SIZE_MAX, Reason::disabled};
  }
  if (const auto threshold = settings.thresholds[algorithm.index]) return {*threshold};
  if (settings.policy == Policy::gpu) return {0};
  // What one core does in the time that the shortest GPU call takes.
  constexpr double launch_nanoseconds = 14000;
  return {static_cast<size_t>(launch_nanoseconds * algorithm.rates.cpu)};
}

}  // namespace

void check_value(const SettingDefinition& definition, std::string_view value) {
  Settings trial;
  parse_setting(definition, value, trial);
}

Settings make_snapshot(const std::vector<Settings::Value>& values) {
  const auto definitions = setting_definitions();
  Settings built;
  built.values = values;
  for (size_t i = 0; i < definitions.size(); ++i) {
    const SettingDefinition& definition = definitions[i];
    // Tried apart first: half of a bad CIPHERS could leave no operation to raise the error.
    const bool good = catching([&] { return check_value(definition, values[i].text), true; },
                               [&](gpucrypt_status, const char* cause) {
                                 built.error = text("{} (from the {})", cause, values[i].source);
                                 return false;
                               });
    parse_setting(definition, good ? values[i].text : definition.preset, built);
  }
  if (!built.error.empty()) return built;
  for (const Algorithm& algorithm : algorithms()) {
    built.shortcuts[algorithm.index] = shortcut_for(built, algorithm);
  }
  built.serial_shortcut = {SIZE_MAX, Reason::serial};
  return built;
}

}  // namespace gpucrypt
