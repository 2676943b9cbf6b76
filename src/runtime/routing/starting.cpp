#include "src/runtime/routing/starting.h"

#include "src/base/process.h"
#include "src/runtime/devices/startup.h"

namespace gpucrypt {
namespace {

// About what CUDA takes to start, and more than 16 MiB of the CTR ciphers takes.
constexpr double start_after_seconds = 0.22;

struct LostTime {
  std::atomic<double> seconds{0};
};

}  // namespace

// Counts all the CPU's time where the GPU would have won clearly, and less where barely.
void count_lost_time(double cpu_seconds, double gpu_seconds) {
  const double lost = std::min(cpu_seconds, 2 * (cpu_seconds - gpu_seconds));
  auto& total = per_process<LostTime>().seconds;
  if (lost > 0 && total.fetch_add(lost) + lost > start_after_seconds) {
    total = 0;
    start_devices_in_background();
  }
}

Reason why_unusable() {
  return device_ban().value_or(device_state() == DeviceState::ready ? Reason::fault
                                                                    : Reason::no_device);
}

}  // namespace gpucrypt
