#pragma once

#include <sched.h>

namespace gpucrypt {

// The cores that any thread of this process may run on. A program often binds one thread to one
// core, and that says nothing about the rest of it.
cpu_set_t process_affinity();

// How many cores this process may use, by that affinity and its cgroup's quota.
unsigned core_count();

}  // namespace gpucrypt
