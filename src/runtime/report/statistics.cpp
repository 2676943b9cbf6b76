#include "src/runtime/report/statistics.h"

#include <pthread.h>

#include "src/runtime/report/activity.h"

namespace gpucrypt {
namespace {

// An ended thread leaves its counters to the next new one.
struct ThreadCounters {
  ByteCounts<std::atomic<uint64_t>> counts{};
  std::atomic<bool> in_use{true};
  ThreadCounters* next = nullptr;
};

struct AllThreadCounters {
  std::atomic<ThreadCounters*> first{nullptr};
};

// Unlike a thread_local's destructor, a key's does not run before the exit handlers.
pthread_key_t thread_end;

[[gnu::constructor]] void watch_threads() {
  pthread_key_create(&thread_end, [](void* counters) {
    statistics_state::of_thread = {};
    static_cast<ThreadCounters*>(counters)->in_use = false;
  });
}

ThreadCounters* take_counters() {
  auto& first = per_process<AllThreadCounters>().first;
  for (ThreadCounters* counters = first; counters != nullptr; counters = counters->next) {
    if (!counters->in_use.exchange(true)) return counters;
  }
  auto* fresh = new ThreadCounters{.next = first};
  while (!first.compare_exchange_weak(fresh->next, fresh)) {
  }
  return fresh;
}

}  // namespace

ByteCounts<std::atomic<uint64_t>>* statistics_state::enrol_thread() {
  ThreadCounters* counters = take_counters();
  pthread_setspecific(thread_end, counters);
  of_thread = {&counters->counts, fork_generation()};
  note_activity();
  return &counters->counts;
}

std::unique_ptr<ByteCounts<uint64_t>> total_byte_counts() {
  auto total = std::make_unique<ByteCounts<uint64_t>>();
  for (ThreadCounters* counters = per_process<AllThreadCounters>().first; counters != nullptr;
       counters = counters->next) {
    for (size_t row = 0; row < algorithm_count; ++row) {
      for (size_t column = 0; column <= gpu_column; ++column) {
        (*total)[row][column] += counters->counts[row][column].load(std::memory_order_relaxed);
      }
    }
  }
  return total;
}

}  // namespace gpucrypt
