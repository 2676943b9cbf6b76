#include "src/tool/library.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "src/tool/failure.h"
#include "src/tool/text.h"

namespace gpucrypt::tool {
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

std::string library_json(gpucrypt_status (*query)(char**)) {
  char* text = nullptr;
  check(query(&text));
  const std::unique_ptr<char, void (*)(char*)> owner(text, gpucrypt_free_text);
  return text;
}

Statistics read_statistics() {
  const auto json = nlohmann::json::parse(library_json(gpucrypt_statistics));
  const auto text = [&](const char* key) {
    return json.at(key).is_string() ? json.at(key).get<std::string>() : "";
  };
  return {text("device"),      text("transfer"),  json.at("gpu_bytes"), json.at("cpu_bytes"),
          json.at("launches"), json.at("faults"), json.at("kernel_ms")};
}

}  // namespace gpucrypt::tool
