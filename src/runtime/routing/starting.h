// When starting CUDA is worth its price.
#pragma once

#include "src/runtime/settings/cpu_reason.h"

namespace gpucrypt {

// Leaving the CPU has to promise more than a tie.
inline constexpr double route_margin = 1.1;

// For a call that the devices would have won, had they been started. Once enough time has been lost
// that way, they start in the background, unless they already have.
void count_lost_time(double cpu_seconds, double gpu_seconds);

// For a call that the devices would win: whether it should ask for them, which waits for their
// start if need be.
bool is_worth_waiting_for_devices(double seconds_saved);

// After try_start_devices() has given null.
Reason why_unusable();

}  // namespace gpucrypt
