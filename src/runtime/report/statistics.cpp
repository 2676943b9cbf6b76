#include "src/core/statistics.h"

#include <pthread.h>

namespace gpucrypt {
namespace {

// An ended thread leaves its ledger to the next new one.
struct Ledger {
  ByteCounts<std::atomic<uint64_t>> counts{};
  std::atomic<bool> in_use{true};
  Ledger* next = nullptr;
};

struct Ledgers {
  std::atomic<Ledger*> first{nullptr};
};

// Unlike a thread_local's destructor, a key's does not run before the exit handlers.
pthread_key_t thread_end;

[[gnu::constructor]] void watch_threads() {
  pthread_key_create(&thread_end, [](void* ledger) {
    statistics_state::of_thread = {};
    static_cast<Ledger*>(ledger)->in_use = false;
  });
}

Ledger* take_ledger() {
  auto& first = per_process<Ledgers>().first;
  for (Ledger* ledger = first; ledger != nullptr; ledger = ledger->next) {
    if (!ledger->in_use.exchange(true)) return ledger;
  }
  auto* fresh = new Ledger{.next = first};
  while (!first.compare_exchange_weak(fresh->next, fresh)) {
  }
  return fresh;
}

}  // namespace

ByteCounts<std::atomic<uint64_t>>* statistics_state::enrol_thread() {
  Ledger* ledger = take_ledger();
  pthread_setspecific(thread_end, ledger);
  of_thread = {&ledger->counts, fork_generation()};
  return &ledger->counts;
}

std::unique_ptr<ByteCounts<uint64_t>> total_byte_counts() {
  auto total = std::make_unique<ByteCounts<uint64_t>>();
  for (Ledger* ledger = per_process<Ledgers>().first; ledger != nullptr; ledger = ledger->next) {
    for (size_t row = 0; row < max_algorithms; ++row) {
      for (size_t column = 0; column <= gpu_column; ++column) {
        (*total)[row][column] += ledger->counts[row][column].load(std::memory_order_relaxed);
      }
    }
  }
  return total;
}

}  // namespace gpucrypt
