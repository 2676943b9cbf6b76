// Soak works in rounds. In each, some threads repeat a random job each, all at once, and compare
// every result with the job's first. Then that result is checked against OpenSSL.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/commands/commands.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"
#include "src/cli/support/statistics.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/evp_methods.h"
#include "src/cli/workload/soak_runner.h"

namespace gpucrypt::cli {
namespace {

constexpr unsigned most_callers = 256;
constexpr size_t largest_size = 1 << 30;
constexpr int status_lines = 10;

struct SoakOptions {
  double seconds = 60;
  unsigned callers = std::min(core_count(), 16U);
  std::string size = "8M";
  unsigned seed = 1;
};

// Left to itself, malloc keeps twice the largest block ever freed for each thread, which takes many
// minutes to level off and would hide a leak.
void keep_no_free_memory() { mallopt(M_MMAP_THRESHOLD, 128 << 10); }

uint64_t resident_bytes() {
  malloc_trim(0);
  uint64_t total = 0;
  uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

struct Counts {
  uint64_t jobs = 0;
  uint64_t results = 0;
  uint64_t bytes = 0;
  uint64_t failures = 0;
};

void run_round(std::span<SoakRunner> runners, Counts& counts) {
  std::vector<std::string> errors(runners.size());
  const auto each_runner = [&](void (SoakRunner::*step)()) {
    parallel_for(runners.size(), runners.size(), [&](size_t i) {
      try {
        if (errors[i].empty()) (runners[i].*step)();
      } catch (const std::exception& error) {
        errors[i] = error.what();
      }
    });
  };
  each_runner(&SoakRunner::repeat_new_job);
  const SettingOverride reference_on_cpu("ROUTE", "cpu");
  each_runner(&SoakRunner::check_job);

  for (size_t i = 0; i < runners.size(); ++i) {
    ++counts.jobs;
    if (errors[i].empty()) {
      counts.results += runners[i].repeats();
      counts.bytes += runners[i].bytes();
    } else {
      ++counts.failures;
      warn(runners[i].description() + ": " + errors[i]);
    }
  }
}

void print_status(double seconds, const Counts& counts) {
  const Statistics statistics = read_statistics();
  print("{:7.0f} {:8} {:10} {:>11} {:>11} {:10} {:7} {:8} {:7} MiB {:5} MiB\n", seconds,
        counts.jobs, counts.results, rounded_size(counts.bytes), rounded_size(statistics.gpu_bytes),
        statistics.launches, statistics.faults, counts.failures, resident_bytes() >> 20,
        statistics.buffer_bytes >> 20);
  std::fflush(stdout);
}

void declare(Arguments& arguments, SoakOptions& options) {
  arguments.option("--seconds", options.seconds, "How long to go on (60)");
  arguments.option("--callers", options.callers, "The most threads at once (the cores, up to 16)");
  arguments.option("--size", options.size, "The largest job (8M)");
  arguments.option("--seed", options.seed, "Chooses the jobs (1)");
}

int run(const SoakOptions& options) {
  const size_t size = parse_size(options.size);
  if (size == 0 || size > largest_size) fail("--size is from 1 to 1G");
  if (options.callers == 0 || options.callers > most_callers) fail("--callers is from 1 to 256");
  if (!(options.seconds > 0)) fail("--seconds is more than 0");
  ignore_openssl_configuration();
  keep_no_free_memory();
  // The keys are made here, and guard nothing.
  const SettingOverride allowed("SIGNATURES", "all");
  const gpucrypt_status started = gpucrypt_start();
  if (given_setting("ROUTE") == "gpu") check(started);
  const bool has_device = started == GPUCRYPT_OK;

  std::mt19937_64 random(options.seed);
  std::vector<SoakRunner> runners;
  runners.reserve(options.callers);
  while (runners.size() < options.callers) runners.emplace_back(size, has_device, random());

  print("Device: {}. Up to {} threads and {} a job; seed {}.\n\n",
        has_device ? read_statistics().device : "none", options.callers, rounded_size(size),
        options.seed);
  print(
      "seconds     jobs    results        data  on the GPU   launches  faults failures    "
      "resident   buffers\n");
  Counts counts;
  const Stopwatch watch;
  for (int line = 1; line <= status_lines; ++line) {
    if (counts.jobs > 0 && watch.seconds() >= options.seconds * line / status_lines) continue;
    do {
      run_round(std::span(runners).first(1 + random() % runners.size()), counts);
    } while (watch.seconds() < options.seconds * line / status_lines);
    print_status(watch.seconds(), counts);
  }
  if (counts.failures > 0) fail("{} of {} jobs failed", counts.failures, counts.jobs);
  print("\nAll {} results were right.\n", counts.results);
  return 0;
}

}  // namespace

Command soak_command() {
  return make_command("soak", "Run random work for a while, and check every result", declare, run);
}

}  // namespace gpucrypt::cli
