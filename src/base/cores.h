#pragma once

namespace gpucrypt {

// The cores that this process may use, by its affinity and its cgroup's quota.
unsigned core_count();

}  // namespace gpucrypt
