#pragma once

#include <map>
#include <optional>

#include "src/cli/bench/buffer_cache.h"
#include "src/cli/bench/cases.h"
#include "src/cli/bench/timing.h"

namespace gpucrypt::cli {

// Rates are in bytes a second, over all callers.
struct Measurement {
  Timing timing;
  double rate = 0;
  double gpu_share = 0;  // of the bytes, by the library's statistics
  std::string route;
  std::string transfer;
  std::optional<double> kernel_seconds;
  std::optional<double> enqueue_seconds;       // until an asynchronous call returns
  std::optional<double> cpu_seconds_per_byte;  // of all threads
  std::optional<double> one_core;
  std::optional<double> all_cores;
  std::optional<double> limit;  // after fresh pages, the best route without them
  uint64_t checked_bytes = 0;
  bool checked_by_openssl = false;
};

// Measures cases, one after another.
class Bench {
 public:
  // `seconds` is the time for a case's own samples. Its peers and its check get half each.
  Bench(double seconds, bool with_peers) : seconds_(seconds), with_peers_(with_peers) {}

  Measurement measure(const Case& item);

 private:
  class JobGroup;
  struct Buffers {
    const uint8_t* in;
    uint8_t* out;
  };

  Buffers buffers(const Case& item, gpucrypt_place in, gpucrypt_place out);
  JobGroup openssl_jobs(const Case& item, unsigned threads);
  double openssl_rate(const Case& item, unsigned threads);
  TimedLoop copy_loop(const Case& item);
  std::optional<double> limit(const Case& item);
  void time_with_peer(const Case& item, JobGroup& ours, Measurement& result);
  void measure_after_fresh_pages(const Case& item, Measurement& result);
  void check_output(const Case& item, const JobGroup& ours, Measurement& result);

  double seconds_;
  bool with_peers_;
  uint64_t next_seed_ = 0;
  BufferCache buffer_cache_;
  std::map<std::string, double> known_rates_;  // of peers and limits, which many rows share
};

}  // namespace gpucrypt::cli
