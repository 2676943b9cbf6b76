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

// The most that page faults can add to a call, in seconds.
double of_page_faults(const Call& call);

// How much longer than modelled one route has been taking, for calls like this one.
//
// Calls into pages that have not been touched yet are slow on every route, and must not be held
// against the one that happened to run them. Only the time can tell of them: some sandboxes count
// no page faults, and others end a process that asks.
class Correction {
 public:
  static Correction& of(const Call& call, unsigned route);

  double factor() const { return factor_.load(std::memory_order_relaxed); }

  // Takes a call's time, and the most of it that page faults could explain, each as a multiple of
  // the modelled time.
  void observe(double ratio, double fault_ratio = 0);

  // For each call that another route takes. After enough of them this one starts afresh: soon at
  // first, and later each time that it proves slow again.
  void count_towards_retry();

 private:
  // Calls to sit out for each unit of the factor, since a slower route costs more to try. The first
  // is for a route that page faults may have beaten.
  static constexpr float short_backoff = 0.25;
  static constexpr float usual_backoff = 8;
  static constexpr float most_backoff = 512;

  // The route in use is excused this many slow calls, and earns one back in as many normal ones.
  static constexpr float most_excuses = 8;

  bool excuse(double ratio, double fault_ratio);

  std::atomic<float> factor_{1};
  std::atomic<float> last_ratio_{1};
  std::atomic<float> backoff_{usual_backoff};
  std::atomic<float> excuses_{most_excuses};
  std::atomic<uint32_t> calls_sat_out_{0};
};

}  // namespace gpucrypt::cost
