// The shape of a launch that has `threads` threads' worth of work.
#pragma once

#include <optional>

#include "src/transfer/staging/slot.h"

namespace gpucrypt::transfer {

struct Grid {
  unsigned blocks;
  unsigned team;  // see kernels/platform/kernel.h
};

// The blocks that the work fills: no more than the device holds at once.
unsigned blocks_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads);

// A call's only launch finishes soonest spread thinly over the SMs. Launches that run side by side
// each keep to as few as they can fill.
unsigned spread_blocks_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads);

// As many blocks as the work gives a team each.
Grid teams_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads);

// How many threads should work at a time on the `size` bytes given to Slot::through(), if each
// takes `step` bytes at a go.
uint64_t threads_at_once(const Slot& slot, size_t size, size_t step);

// The teams of those threads, if the bus holds them to fewer than the data has work for.
std::optional<Grid> paced_teams(const Slot& slot, const kernels::Kernel& kernel, size_t size,
                                size_t step);

}  // namespace gpucrypt::transfer
