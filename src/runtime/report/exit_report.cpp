#include "src/runtime/report/exit_report.h"

#include <unistd.h>

#include <cstdlib>

#include "src/runtime/report/activity.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/report/statistics.h"
#include "src/runtime/report/stats_file.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

std::string milliseconds(double amount) { return text("{:.3f} ms", amount); }

// `by_reason` has a count for each Reason.
void print_counts(std::string_view name, const char* unit, uint64_t on_gpu,
                  const uint64_t* by_reason) {
  std::string on_cpu;
  for (size_t reason = 0; reason < reason_names.size(); ++reason) {
    if (by_reason[reason] != 0)
      on_cpu += text(", {} on the CPU ({})", by_reason[reason], reason_names[reason]);
  }
  if (on_gpu == 0 && on_cpu.empty()) return;
  print_line(text("{}: {} {} on the GPU{}", name, on_gpu, unit, on_cpu));
}

void print_summary() {
  const auto counts = total_byte_counts();
  for (const Algorithm& algorithm : algorithms()) {
    const auto& row = (*counts)[algorithm.index];
    print_counts(algorithm.name, "bytes", row[gpu_column], row.data());
  }
  for (const SignatureAlgorithm& algorithm : signature_rows) {
    const SignatureCounts row = signature_counts(algorithm);
    print_counts(algorithm.name, "operations", row.on_gpu, row.on_cpu.data());
  }
  const DeviceTotals totals = device_totals();
  if (totals.device == DeviceTotals().device) print_line("no device was used");
  print_line(text("{} launches: upload {}, kernel {}, download {}", totals.launches,
                  milliseconds(totals.upload_ms), milliseconds(totals.kernel_ms),
                  milliseconds(totals.download_ms)));
  // Scripts written for engine-cuda look for this at the start of a line.
  write_all(STDERR_FILENO,
            text("Total time: {}\n",
                 milliseconds(totals.upload_ms + totals.kernel_ms + totals.download_ms)));
}

void report() {
  if (settings().verbose && !settings().quiet) print_summary();
  append_last_statistics();
}

}  // namespace

void report_at_exit() {
  static std::atomic<bool> registered{false};
  if (registered || registered.exchange(true)) return;
  std::atexit([] { attempt(report); });
  activity_watcher = follow_stats_interval;
}

}  // namespace gpucrypt
