#include "src/base/cores.h"

#include <dirent.h>
#include <unistd.h>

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

cpu_set_t process_affinity() {
  cpu_set_t all;
  CPU_ZERO(&all);
  const auto add = [&all](pid_t thread) {
    cpu_set_t own;
    if (sched_getaffinity(thread, sizeof own, &own) == 0) CPU_OR(&all, &all, &own);
  };
  add(0);
  add(getpid());
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  if (CPU_COUNT(&all) >= online) return all;
  if (DIR* threads = opendir("/proc/self/task")) {
    while (const dirent* entry = readdir(threads)) add(std::atoi(entry->d_name));
    closedir(threads);
  }
  return all;
}

unsigned core_count() {
  const cpu_set_t allowed = process_affinity();
  // A machine with more cores than the set holds leaves it empty.
  const unsigned cores =
      CPU_COUNT(&allowed) != 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  const unsigned quota = quota_in_cores();
  return std::max(1U, quota == 0 ? cores : std::min(cores, quota));
}

}  // namespace gpucrypt
