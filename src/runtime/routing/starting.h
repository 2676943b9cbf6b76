// When starting CUDA is worth its price.
#pragma once

#include "src/runtime/settings/cpu_reason.h"

namespace gpucrypt {

// What starting and stopping CUDA add to a process. A call that would save more waits for them.
inline constexpr double start_up_seconds = 0.35;

// Leaving the CPU has to promise more than a tie.
inline constexpr double route_margin = 1.1;

// For a call that the devices would have won, had they been started. Once enough time has been lost
// that way, they start in the background.
void count_lost_time(double cpu_seconds, double gpu_seconds);

// After try_start_devices() has given null.
Reason why_unusable();

}  // namespace gpucrypt
