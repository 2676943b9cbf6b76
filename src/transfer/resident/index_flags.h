// How a kernel says that an index was out of range, when its call has long returned.
#pragma once

#include "src/device/device.h"

namespace gpucrypt::transfer {

// The word of pinned memory that a launch on the caller's stream sets. A graph may be replayed on
// any stream, so its launches set a word that belongs to all of them.
uint32_t* bad_index_flag(const std::shared_ptr<device::Device>& device, void* stream,
                         bool captured);

// Whether a flag of this stream has been set since this was last asked.
bool take_bad_index_flag(void* stream);

}  // namespace gpucrypt::transfer
