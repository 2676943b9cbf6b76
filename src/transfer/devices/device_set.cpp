#include "src/transfer/devices/device_set.h"

#include <numeric>

namespace gpucrypt::transfer {

DeviceSet::State DeviceSet::state() const {
  if (!started_) return State::idle;
  for (Gpu* gpu : serving_) {
    if (!gpu->is_retired() && gpu->device().was_reset()) gpu->report(device::reset_fault());
  }
  const auto works = [](const Gpu* gpu) {
    return !gpu->is_retired() && !gpu->is_short_of_memory();
  };
  return std::any_of(serving_.begin(), serving_.end(), works) ? State::ready : State::unusable;
}

device::Backend& DeviceSet::backend() {
  if (backend_ == nullptr) {
    auto backend = config_.make_backend();
    device_count_ = std::min(backend->count_devices(), max_devices);
    backend_ = std::move(backend);
  }
  return *backend_;
}

Gpu& DeviceSet::open(int index) {
  if (const auto found = opened_.find(index); found != opened_.end()) return *found->second;
  device::Backend& devices = backend();
  if (index >= device_count_) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "there is no device {}: the last is {}", index,
         device_count_ - 1);
  }
  auto made = std::make_unique<Gpu>(devices.open(index), config_.method, observer_);
  Gpu& gpu = *(opened_[index] = std::move(made));
  by_index_[index] = &gpu;
  observer_.started(gpu);
  return gpu;
}

void DeviceSet::start() {
  if (started_) return;
  const std::lock_guard lock(lock_);
  if (started_) return;
  const auto keep_reason = [this](gpucrypt_status, const char* cause) { start_failure_ = cause; };
  const bool just_one = !config_.all_devices && config_.devices.empty();
  std::vector<int> wanted = config_.devices;
  if (wanted.empty()) {
    catching([this] { backend(); }, keep_reason);
    wanted.resize(device_count_);
    std::iota(wanted.begin(), wanted.end(), 0);
    // One that already holds the caller's data saves a context on another.
    if (just_one && !opened_.empty()) wanted.insert(wanted.begin(), opened_.begin()->first);
  }
  for (const int index : wanted) {
    catching([&] { serving_.push_back(&open(index)); }, keep_reason);
    if (just_one && !serving_.empty()) break;
  }
  started_ = true;
}

std::vector<Gpu*> DeviceSet::usable() {
  start();
  if (serving_.empty()) fail(GPUCRYPT_ERROR_NO_DEVICE, "no usable GPU: {}", start_failure_);
  std::vector<Gpu*> gpus = serving_;
  std::erase_if(gpus, [](const Gpu* gpu) { return gpu->is_retired(); });
  if (gpus.empty()) fail(GPUCRYPT_ERROR_DEVICE, "{}", serving_.front()->retirement_cause());
  if (gpus.size() > 1) {
    std::rotate(gpus.begin(), gpus.begin() + static_cast<long>(turn_++ % gpus.size()), gpus.end());
  }
  return gpus;
}

Gpu& DeviceSet::gpu_at(int index) {
  Gpu* gpu = index < max_devices ? by_index_[index].load() : nullptr;
  if (gpu == nullptr) {
    const std::vector<int>& allowed = config_.devices;
    if (!allowed.empty() && std::find(allowed.begin(), allowed.end(), index) == allowed.end()) {
      fail(GPUCRYPT_ERROR_ARGUMENT, "the call is for device {}, which DEVICE leaves out", index);
    }
    const std::lock_guard lock(lock_);
    gpu = &open(index);
  }
  return *gpu;
}

Gpu& DeviceSet::gpu_following(const Order& order, int gpu) {
  if (gpu < 0) {
    const std::lock_guard lock(lock_);
    gpu = backend().device_of_stream(order.stream);
  }
  if (gpu >= 0) return gpu_at(gpu);
  start();
  const auto works = [](const Gpu* each) { return !each->is_retired(); };
  // Always the same one, or two calls on the default stream would not be in order.
  return serving_.empty() || std::any_of(serving_.begin(), serving_.end(), works)
             ? first_usable()
             : *serving_.front();
}

Gpu& DeviceSet::first_usable() {
  const std::vector<Gpu*> gpus = usable();
  return **std::find_first_of(serving_.begin(), serving_.end(), gpus.begin(), gpus.end());
}

std::vector<Gpu*> DeviceSet::opened() {
  std::vector<Gpu*> gpus;
  for (const auto& gpu : by_index_) {
    if (gpu != nullptr) gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace gpucrypt::transfer
