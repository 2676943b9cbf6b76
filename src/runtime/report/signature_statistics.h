// Who made this process's signatures, and how its queue has fared.
#pragma once

#include <cstdint>

#include "src/algorithms/signature_rows.h"
#include "src/runtime/settings/cpu_reason.h"

namespace gpucrypt {

struct SignatureCounts {
  uint64_t on_gpu = 0;
  std::array<uint64_t, reason_names.size()> on_cpu{};

  // Of the queue. A request's wait runs from its arrival to its launch.
  uint64_t batches = 0;
  uint64_t queued = 0;
  uint64_t largest_batch = 0;
  double total_wait_ms = 0;
  double longest_wait_ms = 0;
};

void count_gpu(const SignatureAlgorithm& algorithm, size_t operations);
void count_cpu(const SignatureAlgorithm& algorithm, Reason reason, size_t operations);
void count_batch(const SignatureAlgorithm& algorithm, size_t size, double total_wait_ms,
                 double longest_wait_ms);

SignatureCounts signature_counts(const SignatureAlgorithm& algorithm);

}  // namespace gpucrypt
