// What the driver knows of the program's memory, streams and threads.
#pragma once

#include "src/device/inspector.h"

namespace gpucrypt::device::cuda {

const Inspector& inspector();

}  // namespace gpucrypt::device::cuda
