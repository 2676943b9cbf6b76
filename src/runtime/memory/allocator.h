// Memory that the library allocates for its callers.
#pragma once

#include "src/device/memory.h"

namespace gpucrypt {

// Without a device, pinned memory is ordinary. An `index` of -1 is the device for host data.
void* allocate_for_caller(Place place, size_t size, int index = -1);

// Wipes it first. Throws if it did not come from allocate_for_caller().
void free_for_caller(void* memory);

}  // namespace gpucrypt
