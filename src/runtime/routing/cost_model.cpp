#include "src/runtime/routing/cost_model.h"

#include <algorithm>
#include <bit>

#include "src/base/bytes.h"
#include "src/base/process.h"

namespace gpucrypt::cost {
namespace {

// Measured on an H100 beside a 16-core Xeon. Rates are in GB/s.
constexpr double gpu_call_seconds = 14e-6;
constexpr double waking_seconds = 60e-6;
constexpr double gpu_thread_rate = 0.03;
constexpr double pinned_rate = 40;
constexpr double staging_thread_rate = 3.3;
constexpr double staging_rate = 28;
// What all the cores together get through, from the cache and beyond it.
constexpr double cached_rate = 35;
constexpr double uncached_rate = 28;
constexpr size_t cache_size = 64 * mib;
// Hashes only send, and counter modes only fetch keystream. A hash's threads still fill the slots,
// which sets their common limit.
constexpr double one_way_gain = 1.6;

// The slowest that a virtual machine is taken to supply new pages.
constexpr double page_fault_rate = 0.1;
// A call is slow if it takes this many times as long as expected.
constexpr double slow_call = 1.3;

double seconds(size_t bytes, double rate) { return static_cast<double>(bytes) / (rate * 1e9); }

unsigned useful_threads(const Call& call, unsigned threads) {
  return call.divisible ? std::clamp<size_t>(call.size / (256 * kib), 1, threads) : 1;
}

// Threads that race on a correction lose one timing at worst.
constexpr auto relaxed = std::memory_order_relaxed;

constexpr size_t size_classes = 20;
constexpr size_t routes = 3;
using Corrections = Correction[algorithm_count][2][size_classes][routes];

}  // namespace

double on_one_core(const Call& call) { return seconds(call.size, call.algorithm.rates.cpu); }

double on_threads(const Call& call, unsigned threads) {
  const double rate = useful_threads(call, threads) * call.algorithm.rates.cpu;
  const double limit = call.size <= cache_size ? cached_rate : uncached_rate;
  return waking_seconds + seconds(call.size, std::min(rate, limit));
}

double on_gpu(const Call& call, unsigned threads) {
  const unsigned stagers = call.memory_kinds.ordinary ? useful_threads(call, threads) : 1;
  const bool only_sends = call.algorithm.is_hash();
  const bool one_way = only_sends || call.algorithm.mode.has_counter();
  const double gain = one_way ? one_way_gain : 1;
  const double staged =
      std::min(stagers * staging_thread_rate * gain, staging_rate * (only_sends ? 1 : gain));
  const double bus = call.memory_kinds.ordinary ? staged : pinned_rate;
  return gpu_call_seconds + (stagers > 1 ? waking_seconds : 0) +
         seconds(call.serial_bytes, gpu_thread_rate) +
         seconds(call.size, std::min(bus, call.algorithm.rates.gpu));
}

double of_page_faults(const Call& call) { return seconds(call.size, page_fault_rate); }

Correction& Correction::of(const Call& call, unsigned route) {
  struct Table {
    Corrections cells;
  };
  const size_t size_class = std::min<size_t>(std::bit_width(call.size / kib), size_classes - 1);
  return per_process<Table>()
      .cells[call.algorithm.index][call.memory_kinds.ordinary ? 0 : 1][size_class][route];
}

void Correction::observe(double ratio, double fault_ratio) {
  calls_sat_out_.store(0, relaxed);
  // It takes two slow calls in a row to count: one may have been a first use, or been preempted.
  const float steady = std::min<float>(ratio, last_ratio_.exchange(ratio, relaxed));
  if (excuse(steady, fault_ratio)) return;
  factor_.store((factor() + steady) / 2, relaxed);
  const float patience = backoff_.load(relaxed);
  if (patience > usual_backoff) backoff_.store(0.99F * patience, relaxed);
}

bool Correction::excuse(double ratio, double fault_ratio) {
  const float left = excuses_.load(relaxed);
  if (ratio <= slow_call * factor()) {
    excuses_.store(std::min(most_excuses, left + 1 / most_excuses), relaxed);
    return false;
  }
  if (left < 1 || ratio > factor() + fault_ratio) return false;
  excuses_.store(left - 1, relaxed);
  // If the faults outlast the excuses, they may still end soon.
  if (left < 2) backoff_.store(short_backoff, relaxed);
  return true;
}

void Correction::count_towards_retry() {
  const auto calls = static_cast<float>(calls_sat_out_.fetch_add(1, relaxed));
  // A route that is only being tried gets no excuses, which keeps a try cheap.
  if (calls >= most_excuses) excuses_.store(0, relaxed);
  const float patience = backoff_.load(relaxed);
  if (factor() <= 1 || calls < patience * factor()) return;
  factor_.store(1, relaxed);
  // The first call back meets cold caches or sleeping threads, and must not count alone.
  last_ratio_.store(1, relaxed);
  backoff_.store(std::min(most_backoff, 2 * patience), relaxed);
}

}  // namespace gpucrypt::cost
