// Who did the work in this process. Each thread counts bytes apart, so small calls share nothing.
#pragma once

#include <atomic>
#include <cstdint>

#include "src/algorithms/algorithm.h"
#include "src/base/process.h"
#include "src/runtime/settings/cpu_reason.h"

namespace gpucrypt {

// By algorithm: a column for each Reason, and last the GPU's.
template <class Count>
using ByteCounts = PerAlgorithm<std::array<Count, reason_names.size() + 1>>;

inline constexpr size_t gpu_column = reason_names.size();

namespace statistics_state {

struct ThreadCounts {
  ByteCounts<std::atomic<uint64_t>>* counts;
  unsigned generation;
};
inline constinit thread_local ThreadCounts of_thread{};

ByteCounts<std::atomic<uint64_t>>* enrol_thread();

inline void add(const Algorithm& algorithm, size_t column, size_t bytes) {
  const ThreadCounts mine = of_thread;
  const bool enrolled = mine.counts != nullptr && mine.generation == fork_generation();
  auto& count = (*(enrolled ? mine.counts : enrol_thread()))[algorithm.index][column];
  count.store(count.load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
}

}  // namespace statistics_state

inline void count_cpu(const Algorithm& algorithm, Reason reason, size_t bytes) {
  statistics_state::add(algorithm, static_cast<size_t>(reason), bytes);
}

inline void count_gpu(const Algorithm& algorithm, size_t bytes) {
  statistics_state::add(algorithm, gpu_column, bytes);
}

// One of a thread's counts, kept by a context: looking it up takes a call into the dynamic loader.
class CachedCount {
 public:
  CachedCount() = default;

  // The count that count_cpu() would add to on this thread.
  CachedCount(const Algorithm& algorithm, Reason reason);

  // False once the context has passed to another thread, or to a forked child.
  bool is_this_threads() const {
    return owner_->load(std::memory_order_relaxed) == __builtin_thread_pointer();
  }

  // Only if is_this_threads().
  void add(size_t bytes) const {
    count_->store(count_->load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
  }

 private:
  static constexpr std::atomic<const void*> nobody{nullptr};

  const std::atomic<const void*>* owner_ = &nobody;
  std::atomic<uint64_t>* count_ = nullptr;
};

// The sum over all threads, ended ones too.
std::unique_ptr<ByteCounts<uint64_t>> total_byte_counts();

}  // namespace gpucrypt
