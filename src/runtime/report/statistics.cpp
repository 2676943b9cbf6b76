#include "src/runtime/report/statistics.h"

#include <pthread.h>

#include "src/runtime/report/activity.h"

namespace gpucrypt {
namespace {

// An ended thread leaves its counters to the next new one.
struct ThreadCounters : ByteCounts<std::atomic<uint64_t>> {
  std::atomic<const void*> owner{__builtin_thread_pointer()};  // null while it has none
  ThreadCounters* next = nullptr;
};

struct AllThreadCounters {
  std::atomic<ThreadCounters*> first{nullptr};
};

// Unlike a thread_local's destructor, a key's does not run before the exit handlers.
pthread_key_t thread_end;

// A forked child counts afresh, so no CachedCount there may take its parent's counters for its own.
constinit std::atomic<AllThreadCounters*> counters_in_use{nullptr};

void disown_inherited_counters() {
  const AllThreadCounters* all = counters_in_use.exchange(nullptr);
  if (all == nullptr) return;
  for (ThreadCounters* counters = all->first; counters != nullptr; counters = counters->next)
    counters->owner = nullptr;
}

[[gnu::constructor]] void watch_threads() {
  pthread_atfork(nullptr, nullptr, disown_inherited_counters);
  pthread_key_create(&thread_end, [](void* counters) {
    statistics_state::of_thread = {};
    static_cast<ThreadCounters*>(counters)->owner = nullptr;
  });
}

ThreadCounters* take_counters() {
  counters_in_use = &per_process<AllThreadCounters>();
  auto& first = per_process<AllThreadCounters>().first;
  for (ThreadCounters* counters = first; counters != nullptr; counters = counters->next) {
    // Reading first leaves the cache lines of busy threads alone.
    const void* nobody = nullptr;
    if (counters->owner == nobody &&
        counters->owner.compare_exchange_strong(nobody, __builtin_thread_pointer()))
      return counters;
  }
  auto* fresh = new ThreadCounters();
  fresh->next = first;
  while (!first.compare_exchange_weak(fresh->next, fresh)) {
  }
  return fresh;
}

}  // namespace

ByteCounts<std::atomic<uint64_t>>* statistics_state::enrol_thread() {
  ThreadCounters* counters = take_counters();
  pthread_setspecific(thread_end, counters);
  of_thread = {counters, fork_generation()};
  note_activity();
  return counters;
}

CachedCount::CachedCount(const Algorithm& algorithm, Reason reason) {
  count_cpu(algorithm, reason, 0);  // enrols the thread
  auto* counts = statistics_state::of_thread.counts;
  owner_ = &static_cast<ThreadCounters*>(counts)->owner;
  count_ = &(*counts)[algorithm.index][static_cast<size_t>(reason)];
}

std::unique_ptr<ByteCounts<uint64_t>> total_byte_counts() {
  auto total = std::make_unique<ByteCounts<uint64_t>>();
  for (ThreadCounters* counters = per_process<AllThreadCounters>().first; counters != nullptr;
       counters = counters->next) {
    for (size_t row = 0; row < algorithm_count; ++row) {
      for (size_t column = 0; column <= gpu_column; ++column) {
        (*total)[row][column] += (*counters)[row][column].load(std::memory_order_relaxed);
      }
    }
  }
  return total;
}

}  // namespace gpucrypt
