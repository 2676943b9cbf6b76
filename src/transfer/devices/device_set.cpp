#include "src/transfer/devices/device_set.h"

#include <algorithm>
#include <numeric>

namespace gpucrypt::transfer {

std::vector<int> DeviceSet::wanted(int current) const {
  if (!config_.devices.empty()) return config_.devices;
  if (current < 0) current = first_opened_;
  if (takes_one_device() && current >= 0) return {current};
  std::vector<int> all(device_count_);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

DeviceSet::State DeviceSet::state() const {
  if (device_count_ == 0) return driver_backoff_.is_due() ? State::idle : State::absent;
  bool works = false;
  bool is_open = false;
  bool may_open = false;
  for (const int index : wanted(config_.inspector.current_device())) {
    const Entry& entry = entries_.at(index);
    if (Gpu* gpu = entry.gpu) {
      if (!gpu->is_retired() && gpu->device().was_reset()) gpu->report(device::reset_fault());
      works |= !gpu->is_retired() && !gpu->is_short_of_memory();
      is_open = true;
    } else if (entry.backoff.has_failed()) {
      may_open |= entry.backoff.is_due();
    } else {
      return State::idle;
    }
  }
  if (works) return State::ready;
  if (may_open) return State::idle;
  return is_open ? State::failed : State::absent;
}

void DeviceSet::start_driver() {
  if (backend_ != nullptr) return;
  run_on_own_thread([this] {
    auto backend = config_.make_backend();
    const int count = backend->count_devices();
    backend_ = std::move(backend);
    device_count_ = std::min(count, device::max_devices);
  });
}

Gpu& DeviceSet::open(int index) {
  start_driver();
  if (index >= device_count_) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "there is no device {}: the last is {}", index,
         device_count_ - 1);
  }
  Entry& entry = entries_[index];
  if (entry.owner != nullptr) return *entry.owner;
  run_on_own_thread([&] {
    entry.owner = std::make_unique<Gpu>(backend_->open(index), config_.method, observer_);
  });
  observer_.started(*entry.owner);
  entry.gpu = entry.owner.get();
  if (first_opened_ < 0) first_opened_ = index;
  return *entry.owner;
}

void DeviceSet::try_to(Backoff& backoff, Retry retry, const std::function<void()>& body) {
  const auto is_due = [&] {
    return retry == Retry::now ? !backoff.has_given_up() : backoff.is_due();
  };
  if (!is_due()) return;
  const std::lock_guard lock(lock_);
  // Another thread may have tried while this one waited.
  if (!is_due()) return;
  catching(body, [&](gpucrypt_status status, const char* cause) {
    start_failure_ = cause;
    status == GPUCRYPT_ERROR_NO_DEVICE ? backoff.give_up() : backoff.put_off();
  });
}

void DeviceSet::start(int current, Retry retry) {
  if (device_count_ == 0) try_to(driver_backoff_, retry, [this] { start_driver(); });
  if (device_count_ == 0) return;
  for (const int index : wanted(current)) {
    Entry& entry = entries_.at(index);
    if (entry.gpu == nullptr) try_to(entry.backoff, retry, [&] { open(index); });
    if (entry.gpu != nullptr && takes_one_device()) return;
  }
}

// Always in the same order, or two calls on the default stream would not be in order.
std::vector<Gpu*> DeviceSet::started() {
  const int current = config_.inspector.current_device();
  start(current);
  std::vector<Gpu*> gpus;
  for (const int index : wanted(current)) {
    if (Gpu* gpu = entries_.at(index).gpu) gpus.push_back(gpu);
  }
  if (!gpus.empty()) return gpus;
  const std::lock_guard lock(lock_);
  fail(GPUCRYPT_ERROR_NO_DEVICE, "no usable GPU: {}", start_failure_);
}

std::vector<Gpu*> DeviceSet::working() {
  std::vector<Gpu*> gpus = started();
  const Gpu* first = gpus.front();
  std::erase_if(gpus, [](const Gpu* gpu) { return gpu->is_retired(); });
  if (gpus.empty()) fail(GPUCRYPT_ERROR_DEVICE, "{}", first->retirement_cause());
  return gpus;
}

std::vector<Gpu*> DeviceSet::usable() {
  std::vector<Gpu*> gpus = working();
  if (gpus.size() > 1) {
    std::rotate(gpus.begin(), gpus.begin() + static_cast<long>(turn_++ % gpus.size()), gpus.end());
  }
  return gpus;
}

Gpu& DeviceSet::first_usable() { return *working().front(); }

Gpu& DeviceSet::gpu_at(int index) {
  if (Gpu* gpu = index < device::max_devices ? entries_[index].gpu.load() : nullptr) return *gpu;
  const std::vector<int>& allowed = config_.devices;
  if (!allowed.empty() && std::find(allowed.begin(), allowed.end(), index) == allowed.end()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the call is for device {}, which DEVICE leaves out", index);
  }
  const std::lock_guard lock(lock_);
  return open(index);
}

Gpu& DeviceSet::gpu_following(const Order& order, int gpu) {
  if (gpu < 0) gpu = config_.inspector.device_of_stream(order.stream);
  if (gpu >= 0) return gpu_at(gpu);
  const std::vector<Gpu*> gpus = started();
  const auto working =
      std::find_if(gpus.begin(), gpus.end(), [](const Gpu* each) { return !each->is_retired(); });
  return working != gpus.end() ? **working : *gpus.front();
}

std::vector<Gpu*> DeviceSet::opened() {
  std::vector<Gpu*> gpus;
  for (const Entry& entry : entries_) {
    if (Gpu* gpu = entry.gpu) gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace gpucrypt::transfer
