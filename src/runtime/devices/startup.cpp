#include "src/runtime/devices/startup.h"

#include <unistd.h>

#include <cstdlib>

#include "src/base/process.h"
#include "src/device/cuda/backend.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/trace.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

using transfer::DeviceSet;
using transfer::Resources;

// One more than the fork generation that first touched a driver; 0 until then.
std::atomic<unsigned> first_user{0};

std::unique_ptr<device::Backend> make_backend(const Settings& chosen) {
  if (chosen.device_kind == DeviceKind::none) fail(GPUCRYPT_ERROR_NO_DEVICE, "DEVICE is none");
  first_user = fork_generation() + 1;
  if (chosen.device_kind == DeviceKind::emulated)
    return device::emulated::make_backend(chosen.emulation);
  const size_t shared = chosen.emulation.shared_memory;
  const bool is_default = shared == device::emulated::Options().shared_memory;
  return device::cuda::make_backend(is_default ? SIZE_MAX : shared);
}

class Runtime {
 public:
  DeviceState state() const {
    const Known known = known_;
    return known.epoch == device_settings_epoch() ? known.state : DeviceState::idle;
  }

  std::shared_ptr<Resources> resources() {
    // Ends outside the lock, or later with the last call that is using it.
    std::shared_ptr<Resources> outdated;
    const std::lock_guard lock(lock_);
    if (const unsigned epoch = device_settings_epoch(); resources_ == nullptr || epoch != epoch_) {
      const Settings& chosen = settings();
      outdated = std::move(resources_);
      if (outdated != nullptr) outdated->slots.close();
      resources_ = std::make_shared<Resources>(
          transfer::DeviceSetConfig{.make_backend = [&chosen] { return make_backend(chosen); },
                                    .all_devices = chosen.all_devices,
                                    .devices = chosen.devices,
                                    .method = chosen.transfer},
          monitor(), effective_buffer_size(), chosen.memory_limit);
      epoch_ = epoch;
    }
    return resources_;
  }

  std::shared_ptr<Resources> existing_resources() {
    const std::lock_guard lock(lock_);
    return resources_;
  }

  void start(Resources& resources, unsigned epoch) {
    if (state() == DeviceState::ready) return;
    resources.devices.start();
    known_ = {epoch, resources.devices.opened().empty() ? DeviceState::absent : DeviceState::ready};
  }

  void start_in_background() {
    const std::lock_guard lock(starter_lock_);
    if (state() != DeviceState::idle || is_exiting()) return;
    const NoCancellation uncancelled;
    if (starter_.joinable()) starter_.join();
    known_ = {device_settings_epoch(), DeviceState::starting};
    starter_ = start_thread("gpucrypt-start", [] { attempt(try_start_devices); });
  }

  void wait_for_background_start() {
    const std::lock_guard lock(starter_lock_);
    if (starter_.joinable()) starter_.join();
  }

 private:
  struct Known {
    unsigned epoch = 0;
    DeviceState state = DeviceState::idle;
  };

  std::mutex lock_;
  std::shared_ptr<Resources> resources_;
  unsigned epoch_ = 0;
  alignas(sizeof(Known)) std::atomic<Known> known_{Known{0, DeviceState::idle}};
  std::mutex starter_lock_;
  std::thread starter_;
};

Runtime& runtime() { return per_process<Runtime>(); }

// The driver must not be torn down while it starts, yet it registers its exit handlers after ours,
// and so they run first. Only the exiting thread's thread_local objects end earlier still.
[[gnu::constructor]] void finish_starting_before_exit() {
  struct Waiter {
    ~Waiter() { runtime().wait_for_background_start(); }
  };
  if (gettid() == getpid()) {
    thread_local const Waiter waiter;
  }
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true)) std::atexit([] { runtime().wait_for_background_start(); });
}

}  // namespace

DeviceState device_state() { return runtime().state(); }

std::optional<Reason> device_ban() {
  if (is_exiting()) return Reason::exiting;
  const unsigned user = first_user.load(std::memory_order_relaxed);
  if (user != 0 && user != fork_generation() + 1) return Reason::forked;
  return std::nullopt;
}

std::shared_ptr<Resources> current_resources() {
  settings().raise_error();
  if (const auto ban = device_ban()) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "no usable GPU: the process {}",
         ban == Reason::forked ? "was forked after CUDA had started" : "is exiting");
  }
  apply_trace_setting();
  return runtime().resources();
}

std::shared_ptr<Resources> start_devices() {
  const unsigned epoch = device_settings_epoch();
  auto resources = current_resources();
  runtime().start(*resources, epoch);
  if (resources->devices.state() != DeviceSet::State::ready) resources->devices.usable();
  return resources;
}

std::shared_ptr<Resources> try_start_devices() {
  if (device_ban() || device_state() == DeviceState::absent) return nullptr;
  const unsigned epoch = device_settings_epoch();
  auto resources = current_resources();
  runtime().start(*resources, epoch);
  return resources->devices.state() == DeviceSet::State::ready ? resources : nullptr;
}

void start_devices_in_background() {
  finish_starting_before_exit();
  // Without a thread to spare, the CPU simply carries on.
  attempt([] { runtime().start_in_background(); });
}

bool has_opened_a_device() {
  const auto resources = runtime().existing_resources();
  return resources != nullptr && !resources->devices.opened().empty();
}

void collect_finished_work() {
  if (device_ban()) return;
  if (const auto resources = runtime().existing_resources()) resources->slots.collect_finished();
}

device::Location locate_address(const void* address) {
  if (device_ban()) return device::guess_location(address);
  // Even with no device selected: taking GPU memory for ordinary would crash the host.
  const bool emulated = settings().device_kind == DeviceKind::emulated;
  return emulated ? device::emulated::locate(address) : device::cuda::locate(address);
}

}  // namespace gpucrypt
