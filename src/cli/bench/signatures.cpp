#include "src/cli/bench/signatures.h"

#include <fnmatch.h>

#include <algorithm>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/bench/timing.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"
#include "src/cli/support/statistics.h"
#include "src/cli/workload/sign_job.h"
#include "src/cli/workload/signing_keys.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t most_verified = 512;
constexpr size_t largest_count = 1 << 20;
constexpr size_t burst = 512;

std::vector<std::string> choose_algorithms(const Selection::List& patterns) {
  std::vector<std::string> chosen;
  for (const std::string& typed : patterns.empty() ? Selection::List{"all"} : patterns) {
    const std::string pattern = lower_case(trimmed(typed));
    const size_t before = chosen.size();
    for (const std::string& name : signature_algorithms()) {
      if (pattern == "all" || fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        chosen.push_back(name);
    }
    if (chosen.size() == before) fail("this OpenSSL has no signature algorithm '{}'", typed);
  }
  return chosen;
}

std::vector<size_t> choose_counts(const std::vector<std::string>& typed, const std::string& name) {
  std::vector<size_t> counts;
  for (const std::string& each : typed) {
    counts.push_back(parse_size(each));
    if (counts.back() == 0 || counts.back() > largest_count) fail("a count is from 1 to 1M");
  }
  if (!counts.empty()) return counts;
  // The last keeps an H100 busy for a few tenths of a second.
  if (const unsigned bits = rsa_bits(name)) return {1, burst, bits == 2048 ? 1U << 19 : 1U << 17};
  return {1, name.ends_with('f') ? 4096U : 256U};
}

void time_batch(SignatureResult& row, EVP_PKEY* key, double seconds) {
  SignJob job(key, row.count, row.count);
  const auto run = [&](size_t repeats) {
    for (size_t i = 0; i < repeats; ++i) job.run();
  };
  Statistics before;
  const Timing timing =
      time_in_turns({{run, 0}}, seconds, [&] { before = read_statistics(); }).front();
  const Statistics after = read_statistics();
  const auto on_gpu = static_cast<double>(after.gpu_operations - before.gpu_operations);
  row.seconds = timing.median;
  row.samples = timing.samples;
  row.gpu_share = on_gpu / static_cast<double>(timing.samples * row.count);
  job.verify(most_verified);
  // A longer batch has several launches, whose times overlap.
  if (row.count <= burst) row.kernel_seconds = time_kernels([&] { job.run(); }, seconds);
}

double openssl_rate(EVP_PKEY* key, unsigned threads, double seconds) {
  const SignJob job(key, 1, 1);
  const auto run = [&](size_t repeats) {
    run_on_workers(threads, [&](size_t /*thread*/) { job.run_by_openssl(repeats); });
  };
  return threads / time_in_turns({{run, 0.02}}, seconds).front().median;
}

}  // namespace

void measure_signatures(const SignatureBenchOptions& options, const Selection& given,
                        bool has_device,
                        const std::function<void(const SignatureResult&)>& report) {
  // The keys are made here, and guard nothing.
  const SettingOverride allowed("SIGNATURES", "all");
  const auto measure = [&](const SignatureResult& row, EVP_PKEY* key) {
    for (const std::string& route :
         given.routes.empty() ? Selection::List{has_device ? "gpu" : "auto"} : given.routes) {
      const SettingOverride chosen("ROUTE", route);
      SignatureResult result = row;
      try {
        time_batch(result, key, options.seconds);
      } catch (const std::exception& error) {
        result.error = error.what();
      }
      report(result);
    }
  };
  for (const std::string& name : choose_algorithms(given.algorithms)) {
    const std::vector<size_t> counts = choose_counts(options.counts, name);
    const auto key = generate_key(name);
    SignatureResult row{name, 0};
    if (options.with_peers) {
      row.one_core = openssl_rate(key.get(), 1, options.seconds / 2);
      row.all_cores = openssl_rate(key.get(), core_count(), options.seconds / 2);
    }
    for (const size_t count : counts) {
      row.count = count;
      measure(row, key.get());
    }
    if (rsa_bits(name) == 0) continue;
    const size_t count = std::min(burst, *std::max_element(counts.begin(), counts.end()));
    for (const bool ones : {false, true}) {
      measure({name, count, ones ? "exponents of ones" : "exponents of zeros"},
              key_with_extreme_exponents(rsa_bits(name), ones).get());
    }
  }
}

}  // namespace gpucrypt::cli
