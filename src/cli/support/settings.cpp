#include "src/cli/support/library.h"

#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>

#include "src/base/owned.h"
#include "src/base/values.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/text.h"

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

void caution(const std::string& text) {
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

const gpucrypt_algorithm& algorithm_named(const std::string& name) {
  const gpucrypt_algorithm* algorithm = gpucrypt_algorithm_named(name.c_str());
  if (algorithm == nullptr) fail("unknown algorithm '" + name + "': `gpucrypt info` lists them");
  return *algorithm;
}

std::vector<const gpucrypt_algorithm*> all_algorithms() {
  std::vector<const gpucrypt_algorithm*> all;
  while (const gpucrypt_algorithm* next = gpucrypt_algorithm_at(all.size())) all.push_back(next);
  return all;
}

bool is_serial(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction) {
  const std::string_view mode = algorithm.mode;
  return mode == "ofb" || (direction == GPUCRYPT_ENCRYPT && (mode == "cbc" || mode == "cfb"));
}

std::string library_json(gpucrypt_status (*query)(char**)) {
  char* text = nullptr;
  check(query(&text));
  return Owned<char>(text, gpucrypt_free_text).get();
}

Statistics read_statistics() {
  const auto json = nlohmann::json::parse(library_json(gpucrypt_statistics));
  const auto text = [&](const char* key) {
    return json.at(key).is_string() ? json.at(key).get<std::string>() : "";
  };
  return {text("device"),      text("transfer"),  json.at("gpu_bytes"), json.at("cpu_bytes"),
          json.at("launches"), json.at("faults"), json.at("kernel_ms"), json.at("buffer_bytes")};
}

}  // namespace gpucrypt::cli
