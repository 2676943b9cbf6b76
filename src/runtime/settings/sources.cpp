#include "src/runtime/settings/sources.h"

#include <cstdlib>
#include <deque>

#include "src/base/process.h"
#include "src/runtime/settings/definitions.h"
#include "src/runtime/settings/snapshot.h"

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
    known += text("{}{}", i == 0 ? "" : ", ", definitions[i].name);
  }
  fail(GPUCRYPT_ERROR_SETTING, "there is no setting {}: the settings are {}", in_quotes(name),
       known);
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
    const char* value = secure_getenv(text("GPUCRYPT_{}", definitions[i].name).c_str());
    if (value != nullptr && !trimmed(value).empty()) values[i] = trimmed(value);
  }
}

const Settings& publish() {
  const Values values = merged_values();
  auto& snapshots = store().snapshots;
  const auto same = std::find_if(snapshots.begin(), snapshots.end(),
                                 [&](const Settings& old) { return old.values == values; });
  const Settings& next =
      same != snapshots.end() ? *same : snapshots.emplace_back(make_snapshot(values));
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

const std::string& get_setting(std::string_view name) {
  return settings().values[index_of(name)].text;
}

const Settings& load_settings() {
  const std::lock_guard lock(inherited_state_lock());
  read_environment();
  return publish();
}

unsigned device_settings_epoch() { return epoch; }

}  // namespace gpucrypt
