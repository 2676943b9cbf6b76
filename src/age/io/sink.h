// Where a file's bytes go.
#pragma once

#include <functional>

#include "src/age/format/bytes.h"

namespace gpucrypt::age {

// Takes all of the next bytes, or throws. Any thread may call it, but one at a time.
using Sink = std::function<void(ConstBytes)>;

// A closed pipe or a file size limit is an error, and no signal.
Sink descriptor_sink(int descriptor);

}  // namespace gpucrypt::age
