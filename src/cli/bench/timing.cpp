#include "src/cli/bench/timing.h"

#include <sys/mman.h>

#include <algorithm>

#include "src/base/values.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/statistics.h"
#include "src/cli/support/stopwatch.h"

namespace gpucrypt::cli {
namespace {

constexpr double warm_up_share = 0.2;
constexpr size_t least_samples = 3;
constexpr size_t kernel_samples = 9;
// Work that overruns the time this many times makes do with fewer samples.
constexpr double most_overrun = 5;

double sample(const TimedLoop& loop, size_t repeats) {
  const Stopwatch watch;
  loop.run(repeats);
  return watch.seconds();
}

// Returns the repeats that make a sample.
size_t warm_up(const TimedLoop& loop, double seconds) {
  if (sample(loop, 1) > most_overrun * seconds) return 1;
  size_t repeats = 1;
  for (const Stopwatch watch;;) {
    if (sample(loop, repeats) < loop.least_sample_seconds) {
      repeats *= 2;
    } else if (watch.seconds() >= warm_up_share * seconds) {
      return repeats;
    }
  }
}

}  // namespace

std::vector<Timing> time_in_turns(const std::vector<TimedLoop>& loops, double seconds,
                                  const std::function<void()>& warmed_up) {
  const size_t count = loops.size();
  std::vector<size_t> repeats(count);
  for (size_t i = 0; i < count; ++i) repeats[i] = warm_up(loops[i], seconds);
  warmed_up();

  std::vector<std::vector<double>> samples(count);
  const double budget = seconds * static_cast<double>(count);
  const Stopwatch watch;
  do {
    for (size_t i = count; i-- > 0;) {
      samples[i].push_back(sample(loops[i], repeats[i]) / static_cast<double>(repeats[i]));
    }
  } while (watch.seconds() < (samples[0].size() < least_samples ? most_overrun * budget : budget));

  std::vector<Timing> timings(count);
  std::transform(samples.begin(), samples.end(), timings.begin(), summarize);
  return timings;
}

Timing time_after_fresh_pages(const TimedLoop& loop, std::span<uint8_t> output,
                              unsigned fresh_calls, double seconds) {
  constexpr size_t timed_calls = 100;
  // A huge page would take one fault for many calls' worth of small ones.
  madvise(output.data(), output.size(), MADV_NOHUGEPAGE);
  std::vector<double> samples;
  const Stopwatch watch;
  do {
    for (unsigned call = 0; call < fresh_calls; ++call) {
      if (madvise(output.data(), output.size(), MADV_DONTNEED) != 0)
        fail_with_errno("giving back the output's pages");
      loop.run(1);
    }
    samples.push_back(sample(loop, timed_calls) / timed_calls);
  } while (watch.seconds() < seconds);
  return summarize(samples);
}

std::optional<double> time_kernels(const std::function<void()>& run, double time_limit) {
  // The library times kernels only for someone who is to read the figures.
  const std::string stats = given_setting("STATS");
  const bool names_a_file = !stats.empty() && !switch_from_text(stats).has_value();
  const SettingOverride timed("STATS", names_a_file ? "" : "/dev/null");
  std::vector<double> samples;
  const Stopwatch watch;
  do {
    const double before = read_statistics().kernel_ms;
    run();
    samples.push_back((read_statistics().kernel_ms - before) / 1e3);
  } while (samples.size() < kernel_samples && watch.seconds() < time_limit);
  const double median = summarize(samples).median;
  return median > 0 ? std::optional(median) : std::nullopt;
}

Timing summarize(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  return {samples[count / 4], samples[count / 2], samples[3 * count / 4], count};
}

}  // namespace gpucrypt::cli
