#include "src/base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace gpucrypt {
namespace {

// Zero if there is no quota.
unsigned quota_in_cores() {
  char line[64] = {};
  if (FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "rce")) {
    if (std::fgets(line, sizeof line, file) == nullptr) line[0] = '\0';
    std::fclose(file);
  }
  char* rest = nullptr;
  const unsigned long quota = std::strtoul(line, &rest, 10);
  const unsigned long period = std::strtoul(rest, nullptr, 10);
  return period == 0 ? 0 : (quota + period - 1) / period;
}

}  // namespace

unsigned core_count() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::thread::hardware_concurrency();
  const unsigned quota = quota_in_cores();
  return std::max(1U, quota == 0 ? cores : std::min(cores, quota));
}

}  // namespace gpucrypt
