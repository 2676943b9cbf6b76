#pragma once

namespace gpucrypt::kernels {

// The shared memory of compute capability 12. Later cards run its code, and so get no more.
inline constexpr unsigned shared_memory_from_12 = 99 * 1024;

}  // namespace gpucrypt::kernels
