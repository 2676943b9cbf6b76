#pragma once

#include <string>

namespace gpucrypt {

// This process's counts, as gpucrypt_statistics() and the STATS file give them.
std::string statistics_json();

}  // namespace gpucrypt
