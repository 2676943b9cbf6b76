#include "src/runtime/routing/starting.h"

#include "src/base/process.h"
#include "src/runtime/devices/startup.h"

namespace gpucrypt {
namespace {

// What starting and stopping CUDA add to a process.
constexpr double start_up_seconds = 0.35;

// About what CUDA takes to start, and more than 16 MiB of the CTR ciphers takes.
constexpr double start_after_seconds = 0.22;

struct LostTime {
  std::atomic<double> seconds{0};
};

}  // namespace

// Counts all the CPU's time where the GPU would have won clearly, and less where barely.
void count_lost_time(double cpu_seconds, double gpu_seconds) {
  if (device_state() != DeviceState::idle) return;
  const double lost = std::min(cpu_seconds, 2 * (cpu_seconds - gpu_seconds));
  auto& total = per_process<LostTime>().seconds;
  if (lost > 0 && total.fetch_add(lost) + lost > start_after_seconds) {
    total = 0;
    start_devices_in_background();
  }
}

bool is_worth_waiting_for_devices(double seconds_saved) {
  const DeviceState state = device_ban() ? DeviceState::absent : device_state();
  const bool is_settled = state == DeviceState::ready || state == DeviceState::absent;
  return is_settled || seconds_saved > start_up_seconds;
}

Reason why_unusable() {
  return device_ban().value_or(device_state() == DeviceState::ready ? Reason::fault
                                                                    : Reason::no_device);
}

}  // namespace gpucrypt
