// The library writes each JSON text on one line.
#pragma once

#include <nlohmann/json.hpp>

namespace gpucrypt {

using Json = nlohmann::ordered_json;

// A file name need not be UTF-8.
inline std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpucrypt
