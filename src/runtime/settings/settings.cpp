#include "src/runtime/settings/settings.h"

#include <cstdlib>
#include <deque>

#include "src/base/process.h"
#include "src/runtime/settings/definitions.h"

namespace gpucrypt {
namespace {

using Values = std::vector<Settings::Value>;

constexpr std::array source_names = {"configuration", "environment", "program"};
constexpr const char* no_source = "default";

// Guarded by inherited_state_lock().
struct Store {
  std::array<std::map<size_t, std::string>, source_names.size()> by_source;
  std::deque<Settings> snapshots;  // one for each combination of values ever used
};

Store& store() {
  static Store* made = nullptr;
  if (made == nullptr) made = new Store;
  return *made;
}

std::atomic<unsigned> epoch{0};

size_t index_of(std::string_view name) {
  const auto definitions = setting_definitions();
  std::string wanted = upper_case(trimmed(name));
  std::replace(wanted.begin(), wanted.end(), '-', '_');
  std::string known;
  for (size_t i = 0; i < definitions.size(); ++i) {
    if (wanted == definitions[i].name) return i;
    known += text(i == 0 ? "" : ", ", definitions[i].name);
  }
  fail(GPUCRYPT_ERROR_SETTING, "there is no setting ", in_quotes(name), ": the settings are ",
       known);
}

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

void check_value(const SettingDefinition& definition, std::string_view value) {
  Settings trial;
  parse_setting(definition, value, trial);
}

Settings build(const Values& values) {
  const auto definitions = setting_definitions();
  Settings built;
  built.values = values;
  for (size_t i = 0; i < definitions.size(); ++i) {
    const SettingDefinition& definition = definitions[i];
    // Tried apart first: half of a bad CIPHERS could leave no operation to raise the error.
    const bool good = catching([&] { return check_value(definition, values[i].text), true; },
                               [&](gpucrypt_status, const char* cause) {
                                 built.error = text(cause, " (from the ", values[i].source, ")");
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

Values merged_values() {
  Values values;
  for (const SettingDefinition& definition : setting_definitions()) {
    values.push_back({definition.preset, no_source});
  }
  for (size_t source = 0; source < source_names.size(); ++source) {
    for (const auto& [index, value] : store().by_source[source]) {
      values[index] = {value, source_names[source]};
    }
  }
  return values;
}

void read_environment() {
  auto& values = store().by_source[static_cast<size_t>(SettingSource::environment)];
  values.clear();
  const auto definitions = setting_definitions();
  for (size_t i = 0; i < definitions.size(); ++i) {
    const char* value = secure_getenv(text("GPUCRYPT_", definitions[i].name).c_str());
    if (value != nullptr && !trimmed(value).empty()) values[i] = trimmed(value);
  }
}

const Settings& publish() {
  const Values values = merged_values();
  auto& snapshots = store().snapshots;
  const auto same = std::find_if(snapshots.begin(), snapshots.end(),
                                 [&](const Settings& old) { return old.values == values; });
  const Settings& next = same != snapshots.end() ? *same : snapshots.emplace_back(build(values));
  const Settings* before = settings_state::current.exchange(&next);
  const auto definitions = setting_definitions();
  for (size_t i = 0; before != nullptr && i < definitions.size(); ++i) {
    if (definitions[i].restarts_devices && before->values[i].text != values[i].text) ++epoch;
  }
  return next;
}

void put(SettingSource source, size_t index, std::optional<std::string_view> value) {
  settings();
  const std::lock_guard lock(inherited_state_lock());
  auto& values = store().by_source[static_cast<size_t>(source)];
  if (value) {
    values[index] = trimmed(*value);
  } else {
    values.erase(index);
  }
  publish();
}

const Offer& offer_for(const Algorithm& algorithm) {
  return algorithm.mode == Mode::hash ? settings().digests : settings().ciphers;
}

}  // namespace

void set_setting(SettingSource source, std::string_view name,
                 std::optional<std::string_view> value) {
  const size_t index = index_of(name);
  if (value) check_value(setting_definitions()[index], *value);
  put(source, index, value);
}

void set_setting_unchecked(SettingSource source, std::string_view name, std::string_view value) {
  put(source, index_of(name), value);
}

const Settings& load_settings() {
  const std::lock_guard lock(inherited_state_lock());
  read_environment();
  return publish();
}

unsigned device_settings_epoch() { return epoch; }

bool provider_offers(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  return offer.is_default || offer.listed[algorithm.index];
}

bool engine_lists(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  if (!offer.is_default) return offer.listed[algorithm.index];
  // A listed GCM breaks GMAC and CMS, and a listed digest costs its every user a global lock.
  if (algorithm.mode == Mode::hash) {
    return !algorithm.needs_openssl || settings().policy == Policy::gpu;
  }
  return algorithm.mode != Mode::gcm;
}

}  // namespace gpucrypt
