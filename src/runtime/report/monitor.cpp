#include "src/runtime/report/monitor.h"

#include "src/base/process.h"
#include "src/runtime/report/trace.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

const char* yes_or_no(bool yes) { return yes ? "yes" : "no"; }

class Monitor final : public transfer::Observer {
 public:
  bool wants_times() const override {
    return settings().verbose || !settings().stats.empty() || wants_timeline();
  }

  void started(const transfer::Gpu& gpu) override {
    const device::Properties& device = gpu.properties();
    {
      const std::lock_guard lock(lock_);
      totals_.device = device.name;
      totals_.transfer = gpu.method().name();
    }
    if (!settings().verbose || settings().quiet) return;
    print_line(text(
        "device {}: {}, compute capability {}.{}, {} SMs, integrated: {}, can map host memory: {}",
        device.index, device.name, device.major, device.minor, device.sms,
        yes_or_no(device.integrated), yes_or_no(device.can_map_host_memory)));
    print_line(text("transfer method: {}, buffer size: {}", gpu.method().name(),
                    size_text(effective_buffer_size())));
  }

  void launched() override { launches_.fetch_add(1, std::memory_order_relaxed); }

  void finished(const transfer::Gpu& gpu, const transfer::ChunkTimes& times) override {
    if (wants_timeline()) add_to_timeline(gpu.properties().index, times);
    const std::lock_guard lock(lock_);
    totals_.upload_ms += times.upload;
    totals_.kernel_ms += times.compute;
    totals_.download_ms += times.download;
  }

  void failed(const transfer::Gpu& gpu, const device::Fault& fault) override {
    const std::lock_guard lock(lock_);
    if (totals_.faults++ != 0 || settings().quiet) return;
    print_line(text("warning: device {} ({}) failed: {}", gpu.properties().index,
                    gpu.properties().name, fault.what()));
  }

  DeviceTotals totals() {
    const std::lock_guard lock(lock_);
    totals_.launches = launches_;
    return totals_;
  }

 private:
  std::mutex lock_;
  DeviceTotals totals_;
  std::atomic<uint64_t> launches_{0};
};

}  // namespace

transfer::Observer& monitor() { return per_process<Monitor>(); }

DeviceTotals device_totals() { return per_process<Monitor>().totals(); }

size_t effective_buffer_size() {
  return round_down(std::min(settings().buffer_size, settings().memory_limit / 8), kib);
}

}  // namespace gpucrypt
