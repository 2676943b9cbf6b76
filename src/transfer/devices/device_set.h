// The devices that one set of settings selects. Each opens when first needed.
#pragma once

#include <array>

#include "src/transfer/devices/gpu.h"

namespace gpucrypt::transfer {

struct DeviceSetConfig {
  std::function<std::unique_ptr<device::Backend>()> make_backend;

  // With neither, host data goes to one device, and GPU memory may be on any.
  bool all_devices = false;
  std::vector<int> devices = {};

  const Method* method = nullptr;  // null picks the best for each device
};

class DeviceSet {
 public:
  enum class State { idle, ready, unusable };

  DeviceSet(DeviceSetConfig config, Observer& observer)
      : config_(std::move(config)), observer_(observer) {}

  // Whether host data can be served: `idle` until start() has ended. Retires a device that the
  // program has reset, and otherwise takes no lock.
  State state() const;

  // Opens the devices for host data, once. Why one did not open is kept for usable().
  void start();

  // The devices for host data that have not failed, each call starting with another. Starts them.
  // Throws, with the reason, if there is none.
  std::vector<Gpu*> usable();
  Gpu& first_usable();

  // The device with this index, opened if need be. Throws if it is not selected.
  Gpu& gpu_at(int index);

  // The device for work on `gpu` (-1 for host data) that follows the caller's stream. It may be
  // retired, since its streams can still be waited for and its memory fetched.
  Gpu& gpu_following(const Order& order, int gpu);

  // Every device opened so far.
  std::vector<Gpu*> opened();

 private:
  static constexpr int max_devices = 64;

  device::Backend& backend();
  Gpu& open(int index);

  const DeviceSetConfig config_;
  Observer& observer_;
  std::mutex lock_;
  std::unique_ptr<device::Backend> backend_;
  int device_count_ = 0;
  std::map<int, std::unique_ptr<Gpu>> opened_;
  std::array<std::atomic<Gpu*>, max_devices> by_index_{};

  // Fixed once `started_` is set.
  std::vector<Gpu*> serving_;
  std::string start_failure_;
  std::atomic<bool> started_{false};

  std::atomic<unsigned> turn_{0};
};

}  // namespace gpucrypt::transfer
