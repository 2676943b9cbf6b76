// What this process has learnt of a signature algorithm's speed.
#pragma once

#include <algorithm>
#include <atomic>

#include "src/algorithms/signature_rows.h"
#include "src/base/process.h"

namespace gpucrypt {

// A time that falls quickly and rises slowly, since other threads can only make a sample too long.
class TimeEstimate {
 public:
  void start_at(double seconds) { seconds_ = seconds; }
  double seconds() const { return seconds_; }

  void observe(double sample) {
    const double known = seconds_;
    seconds_ = std::clamp(sample, 0.8 * known, 1.02 * known);
  }

 private:
  std::atomic<double> seconds_{0};
};

struct Estimates {
  TimeEstimate on_one_core;
  TimeEstimate launch;
};

inline Estimates& estimates(const SignatureAlgorithm& algorithm) {
  struct Table : PerSignatureAlgorithm<Estimates> {
    Table() {
      for (const SignatureAlgorithm& row : signature_rows) {
        (*this)[index_of(row)].on_one_core.start_at(row.cpu_ms / 1000);
        (*this)[index_of(row)].launch.start_at(row.launch_ms / 1000);
      }
    }
  };
  return per_process<Table>()[index_of(algorithm)];
}

}  // namespace gpucrypt
