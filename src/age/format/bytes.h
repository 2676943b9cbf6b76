#pragma once

#include <cstdint>
#include <span>

#include "src/base/spans.h"

namespace gpucrypt::age {

using Bytes = std::span<uint8_t>;
using ConstBytes = std::span<const uint8_t>;

}  // namespace gpucrypt::age
