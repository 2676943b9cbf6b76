#include "src/runtime/report/signature_statistics.h"

#include <algorithm>

#include "src/base/process.h"
#include "src/runtime/report/activity.h"

namespace gpucrypt {
namespace {

// A signature takes far longer than this lock.
struct LockedCounts {
  std::mutex lock;
  SignatureCounts counts;
};

template <class Body>
auto with_counts(const SignatureAlgorithm& algorithm, Body body) {
  LockedCounts& row = per_process<PerSignatureAlgorithm<LockedCounts>>()[index_of(algorithm)];
  const std::lock_guard lock(row.lock);
  return body(row.counts);
}

}  // namespace

void count_gpu(const SignatureAlgorithm& algorithm, size_t operations) {
  note_activity();
  with_counts(algorithm, [&](SignatureCounts& counts) { counts.on_gpu += operations; });
}

void count_cpu(const SignatureAlgorithm& algorithm, Reason reason, size_t operations) {
  note_activity();
  with_counts(algorithm, [&](SignatureCounts& counts) {
    counts.on_cpu[static_cast<size_t>(reason)] += operations;
  });
}

void count_batch(const SignatureAlgorithm& algorithm, size_t size, double total_wait_ms,
                 double longest_wait_ms) {
  with_counts(algorithm, [&](SignatureCounts& counts) {
    ++counts.batches;
    counts.queued += size;
    counts.largest_batch = std::max<uint64_t>(counts.largest_batch, size);
    counts.total_wait_ms += total_wait_ms;
    counts.longest_wait_ms = std::max(counts.longest_wait_ms, longest_wait_ms);
  });
}

SignatureCounts signature_counts(const SignatureAlgorithm& algorithm) {
  return with_counts(algorithm, [](const SignatureCounts& counts) { return counts; });
}

}  // namespace gpucrypt
