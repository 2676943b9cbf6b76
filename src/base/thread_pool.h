#pragma once

#include <functional>

namespace gpucrypt {

// Runs `job(0)` here, and `job(1)` up to `job(size - 1)` on such shared worker threads as come free
// before it returns. So the job must share its work out as it goes. It must not throw.
// Workers start when first needed, and sleep when idle.
void run_on_threads(unsigned size, const std::function<void(unsigned)>& job);

}  // namespace gpucrypt
