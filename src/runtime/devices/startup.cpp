#include "src/runtime/devices/startup.h"

#include <sys/syscall.h>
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

// Even with no device selected there is one: taking GPU memory for ordinary would crash the host.
const device::Inspector& inspector_for(const Settings& chosen) {
  return chosen.device_kind == DeviceKind::emulated ? device::emulated::inspector()
                                                    : device::cuda::inspector();
}

std::shared_ptr<Resources> make_resources(const Settings& chosen) {
  transfer::DeviceSetConfig config{.make_backend = [&chosen] { return make_backend(chosen); },
                                   .inspector = inspector_for(chosen),
                                   .all_devices = chosen.all_devices,
                                   .devices = chosen.devices,
                                   .method = chosen.transfer};
  return std::make_shared<Resources>(std::move(config), monitor(), effective_buffer_size(),
                                     chosen.memory_limit);
}

class Runtime {
 public:
  DeviceState state() {
    // Read first: a start that ends in between must not look as if it had never begun.
    const bool starting = starting_;
    std::unique_lock lock(lock_);
    const auto resources = epoch_ == device_settings_epoch() ? resources_ : nullptr;
    lock.unlock();
    const auto state = resources != nullptr ? resources->devices.state() : DeviceSet::State::idle;
    if (state == DeviceSet::State::idle)
      return starting ? DeviceState::starting : DeviceState::idle;
    return state == DeviceSet::State::absent ? DeviceState::absent : DeviceState::ready;
  }

  std::shared_ptr<Resources> resources() {
    // Ends outside the lock, or later with the last call that is using it.
    std::shared_ptr<Resources> outdated;
    const std::lock_guard lock(lock_);
    if (const unsigned epoch = device_settings_epoch(); resources_ == nullptr || epoch != epoch_) {
      outdated = std::move(resources_);
      if (outdated != nullptr) outdated->slots.close();
      resources_ = make_resources(settings());
      epoch_ = epoch;
      std::erase_if(all_, [](const auto& each) { return each.expired(); });
      all_.emplace_back(resources_);
    }
    return resources_;
  }

  // With those of earlier settings that something still holds.
  std::vector<std::shared_ptr<Resources>> all_resources() {
    std::vector<std::shared_ptr<Resources>> alive;
    const std::lock_guard lock(lock_);
    for (const auto& each : all_) {
      if (auto resources = each.lock()) alive.push_back(std::move(resources));
    }
    return alive;
  }

  void start_in_background() {
    const std::lock_guard lock(starter_lock_);
    if (starting_ || state() != DeviceState::idle || is_exiting()) return;
    const NoCancellation uncancelled;
    if (starter_.joinable()) starter_.join();
    const auto start = [this, current = inspector().current_device()] {
      attempt([&] { current_resources()->devices.start(current); });
      starting_ = false;
    };
    starting_ = true;
    // Without a thread to spare, the CPU simply carries on.
    if (!attempt([&] { starter_ = start_thread("gpucrypt-start", start); })) starting_ = false;
  }

  void wait_for_background_start() {
    const std::lock_guard lock(starter_lock_);
    if (starter_.joinable()) starter_.join();
  }

 private:
  std::mutex lock_;
  std::shared_ptr<Resources> resources_;
  std::vector<std::weak_ptr<Resources>> all_;
  unsigned epoch_ = 0;
  std::mutex starter_lock_;
  std::thread starter_;
  std::atomic<bool> starting_{false};
};

Runtime& runtime() { return per_process<Runtime>(); }

// The driver must not be torn down while it starts, yet it registers its exit handlers after ours,
// and so they run first. Only the exiting thread's thread_local objects end earlier still.
[[gnu::constructor]] void finish_starting_before_exit() {
  struct Waiter {
    ~Waiter() { runtime().wait_for_background_start(); }
  };
  if (syscall(SYS_gettid) == getpid()) {
    thread_local const Waiter waiter;
  }
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true)) std::atexit([] { runtime().wait_for_background_start(); });
}

bool was_forked_from_user() {
  const unsigned user = first_user.load(std::memory_order_relaxed);
  return user != 0 && user != fork_generation() + 1;
}

}  // namespace

DeviceState device_state() { return runtime().state(); }

std::optional<Reason> device_ban() {
  if (is_exiting()) return Reason::exiting;
  if (was_forked_from_user()) return Reason::forked;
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
  auto resources = current_resources();
  // Starts them, and throws the reason if none is usable.
  if (resources->devices.state() != DeviceSet::State::ready) resources->devices.usable();
  return resources;
}

std::shared_ptr<Resources> try_start_devices() {
  if (device_ban()) return nullptr;
  auto resources = current_resources();
  DeviceSet& devices = resources->devices;
  DeviceSet::State state = devices.state();
  if (state == DeviceSet::State::idle) {
    devices.start(inspector().current_device());
    state = devices.state();
  }
  return state == DeviceSet::State::ready ? resources : nullptr;
}

void warm_up_devices() {
  const auto resources = current_resources();
  resources->devices.start(inspector().current_device(), DeviceSet::Retry::now);
  for (const transfer::Gpu* gpu : resources->devices.usable()) gpu->device().load_kernels();
}

void start_devices_in_background() {
  finish_starting_before_exit();
  runtime().start_in_background();
}

void collect_finished_work() {
  if (device_ban()) return;
  for (const auto& resources : runtime().all_resources()) resources->slots.collect_finished();
}

void report_stream_fault(void* stream, const device::Fault& fault) {
  const int index = inspector().device_of_stream(stream);
  for (const auto& resources : runtime().all_resources()) {
    const std::vector<transfer::Gpu*> gpus = resources->devices.opened();
    for (transfer::Gpu* gpu : gpus) {
      if (gpu->properties().index == index || (index < 0 && gpus.size() == 1)) gpu->report(fault);
    }
  }
}

const device::Inspector& inspector() { return inspector_for(settings()); }

device::Location locate_address(const void* address, size_t size) {
  // This runs for each buffer, and a copy of its result or of device_ban()'s stalls the core.
  const bool is_banned = is_exiting() || was_forked_from_user();
  device::Location found =
      is_banned ? device::guess_location(address) : inspector().locate_range(address, size);
  if (found.host_only) found.place = Place::ordinary;
  return found;
}

}  // namespace gpucrypt
