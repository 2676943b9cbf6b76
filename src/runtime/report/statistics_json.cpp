#include "src/runtime/report/statistics_json.h"

#include <unistd.h>

#include <chrono>

#include "src/runtime/report/json.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/report/statistics.h"
#include "src/transfer/staging/arena.h"

namespace gpucrypt {
namespace {

// The counts that are not 0, by name, and their sum.
std::pair<Json, uint64_t> by_reason(const uint64_t* counts) {
  std::pair<Json, uint64_t> found(Json::object(), 0);
  for (size_t reason = 0; reason < reason_names.size(); ++reason) {
    if (counts[reason] != 0) found.first[reason_names[reason]] = counts[reason];
    found.second += counts[reason];
  }
  return found;
}

void add_signatures(Json& by_algorithm) {
  for (const SignatureAlgorithm& algorithm : signature_rows) {
    const SignatureCounts counts = signature_counts(algorithm);
    const auto [reasons, cpu] = by_reason(counts.on_cpu.data());
    if (cpu + counts.on_gpu == 0) continue;
    // Programs that add up the bytes expect them in every entry.
    Json& entry = by_algorithm[algorithm.name] = {{"gpu_bytes", 0},
                                                  {"cpu_bytes", 0},
                                                  {"gpu_operations", counts.on_gpu},
                                                  {"cpu_operations", cpu},
                                                  {"cpu_reasons", reasons}};
    if (counts.batches == 0) continue;
    const auto queued = static_cast<double>(counts.queued);
    entry["queue"] = {{"operations", counts.queued},
                      {"batches", counts.batches},
                      {"mean_batch", queued / static_cast<double>(counts.batches)},
                      {"largest_batch", counts.largest_batch},
                      {"mean_wait_ms", counts.total_wait_ms / queued},
                      {"longest_wait_ms", counts.longest_wait_ms}};
  }
}

}  // namespace

std::string statistics_json() {
  const auto counts = total_byte_counts();
  Json by_algorithm = Json::object();
  uint64_t all_gpu = 0;
  uint64_t all_cpu = 0;
  for (const Algorithm& algorithm : algorithms()) {
    const auto& row = (*counts)[algorithm.index];
    const auto [reasons, cpu] = by_reason(row.data());
    if (cpu + row[gpu_column] == 0) continue;
    by_algorithm[algorithm.name] = {
        {"gpu_bytes", row[gpu_column]}, {"cpu_bytes", cpu}, {"cpu_reasons", reasons}};
    all_gpu += row[gpu_column];
    all_cpu += cpu;
  }
  add_signatures(by_algorithm);
  const DeviceTotals totals = device_totals();
  const auto now = std::chrono::system_clock::now();
  return one_line({{"pid", getpid()},
                   {"time", std::chrono::duration<double>(now.time_since_epoch()).count()},
                   {"device", totals.device},
                   {"transfer", totals.transfer},
                   {"gpu_bytes", all_gpu},
                   {"cpu_bytes", all_cpu},
                   {"launches", totals.launches},
                   {"faults", totals.faults},
                   {"buffer_bytes", transfer::arena_totals().host_bytes.load()},
                   {"upload_ms", totals.upload_ms},
                   {"kernel_ms", totals.kernel_ms},
                   {"download_ms", totals.download_ms},
                   {"algorithms", by_algorithm}});
}

}  // namespace gpucrypt
