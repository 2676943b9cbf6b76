#pragma once

#include <string>

namespace gpucrypt {

// The devices, settings and algorithms, as gpucrypt_describe() gives them. Starts the devices.
std::string description_json();

}  // namespace gpucrypt
