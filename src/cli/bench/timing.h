#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace gpucrypt::cli {

// Seconds for one go at some work.
struct Timing {
  double lower_quartile = 0;
  double median = 0;
  double upper_quartile = 0;
  size_t samples = 0;
};

struct TimedLoop {
  std::function<void(size_t repeats)> run;
  // Quick work is repeated until a sample is this long, which hides the clock's cost.
  double least_sample_seconds;
};

// Warms the loops up, then samples them in turn, so that all meet the same disturbances, for
// about `seconds` each. The first loop runs last. `warmed_up` is called before the samples.
std::vector<Timing> time_in_turns(
    const std::vector<TimedLoop>& loops, double seconds,
    const std::function<void()>& warmed_up = [] {});

// Each sample is the mean of 100 goes. Before it, `fresh_calls` goes each find that the pages of
// `output` have been given back to the system. There is no warm-up, and at least one sample.
Timing time_after_fresh_pages(const TimedLoop& loop, std::span<uint8_t> output,
                              unsigned fresh_calls, double seconds);

// The median of the event-timed part of `run`, over a few runs. None if it launches nothing.
std::optional<double> time_kernels(const std::function<void()>& run, double time_limit);

Timing summarize(std::vector<double> samples);

}  // namespace gpucrypt::cli
