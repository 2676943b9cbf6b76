#include "src/runtime/report/statistics_json.h"

#include <unistd.h>

#include "src/runtime/report/json.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/statistics.h"
#include "src/transfer/staging/arena.h"

namespace gpucrypt {

std::string statistics_json() {
  const auto counts = total_byte_counts();
  Json by_algorithm = Json::object();
  uint64_t all_gpu = 0;
  uint64_t all_cpu = 0;
  for (const Algorithm& algorithm : algorithms()) {
    const auto& row = (*counts)[algorithm.index];
    Json reasons = Json::object();
    uint64_t cpu = 0;
    for (size_t reason = 0; reason < reason_names.size(); ++reason) {
      if (row[reason] != 0) reasons[reason_names[reason]] = row[reason];
      cpu += row[reason];
    }
    if (cpu + row[gpu_column] == 0) continue;
    by_algorithm[algorithm.name] = {
        {"gpu_bytes", row[gpu_column]}, {"cpu_bytes", cpu}, {"cpu_reasons", reasons}};
    all_gpu += row[gpu_column];
    all_cpu += cpu;
  }
  const DeviceTotals totals = device_totals();
  return one_line({{"pid", getpid()},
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
