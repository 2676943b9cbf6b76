#pragma once

#include "src/base/process.h"
#include "src/device/device.h"

namespace gpucrypt::transfer {

// The T of each device, made from the device at first use and never destroyed.
template <class T>
struct PerDevice {
  std::mutex lock;
  std::map<std::shared_ptr<device::Device>, T> all;
};

template <class T>
T& per_device(const std::shared_ptr<device::Device>& device) {
  auto& made = per_process<PerDevice<T>>();
  const std::lock_guard lock(made.lock);
  return made.all.try_emplace(device, device).first->second;
}

}  // namespace gpucrypt::transfer
