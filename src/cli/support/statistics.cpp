#include "src/cli/support/statistics.h"

#include <nlohmann/json.hpp>

#include "src/base/owned.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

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
  uint64_t signatures = 0;
  for (const auto& each : json.at("algorithms")) {
    signatures += each.value("gpu_operations", uint64_t{0});
  }
  return {text("device"),       text("transfer"),        json.at("gpu_bytes"),
          json.at("cpu_bytes"), json.at("launches"),     json.at("faults"),
          json.at("kernel_ms"), json.at("buffer_bytes"), signatures};
}

}  // namespace gpucrypt::cli
