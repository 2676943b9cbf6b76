// The two outputs of TRACE: a line for each stream operation, or a timeline for Perfetto.
#pragma once

#include "src/transfer/devices/gpu.h"

namespace gpucrypt {

// Turns the lines on or off to match the setting.
void apply_trace_setting();

bool wants_timeline();
void add_to_timeline(int device, const transfer::ChunkTimes& times);

}  // namespace gpucrypt
