// What a call should cost on each route: built-in figures, corrected by the calls that are timed.
#pragma once

#include <atomic>

#include "src/runtime/routing/call.h"

namespace gpucrypt::cost {

// In seconds.
double on_one_core(const Call& call);
double on_threads(const Call& call, unsigned threads);
double on_gpu(const Call& call, unsigned threads);

// What a call costs that consumes keystream made ahead. The rate is in GB/s.
inline constexpr double keystream_call_nanoseconds = 30;
inline constexpr double keystream_rate = 12;

// How much longer than modelled one route has been taking, for calls like this one.
class Correction {
 public:
  static Correction& of(const Call& call, unsigned route);

  double factor() const { return factor_.load(std::memory_order_relaxed); }
  void observe(double ratio);

  // For each call that another route takes. After enough of them this one starts afresh: soon at
  // first, and later each time that it proves slow again.
  void count_towards_retry();

 private:
  // Calls to sit out for each unit of the factor, since a slower route costs more to try.
  static constexpr float least_backoff = 8;
  static constexpr float most_backoff = 512;

  std::atomic<float> factor_{1};
  std::atomic<float> last_ratio_{1};
  std::atomic<float> backoff_{least_backoff};
  std::atomic<uint32_t> calls_sat_out_{0};
};

}  // namespace gpucrypt::cost
