// The devices that one set of settings selects. Each opens when first needed, and one that was full
// or busy then is tried again later.
#pragma once

#include <array>

#include "src/base/backoff.h"
#include "src/device/buffer.h"
#include "src/transfer/devices/gpu.h"

namespace gpucrypt::transfer {

struct DeviceSetConfig {
  std::function<std::unique_ptr<device::Backend>()> make_backend;
  const device::Inspector& inspector;

  // With neither, GPU memory may be on any device, and host data goes to the calling thread's
  // current device. A thread that has none uses the first device that was opened.
  bool all_devices = false;
  std::vector<int> devices = {};

  const Method* method = nullptr;  // null picks the best for each device
};

class DeviceSet {
 public:
  enum class State {
    idle,    // start() has something to try
    ready,   // a device is open and works
    failed,  // those that are open have failed
    absent,  // none would open
  };

  enum class Retry { when_due, now };

  DeviceSet(DeviceSetConfig config, Observer& observer)
      : config_(std::move(config)), observer_(observer) {}

  // Whether the calling thread's host data can be served. Retires a device that the program has
  // reset, and otherwise takes no lock.
  State state() const;

  // Opens the devices for the host data of a thread with this current device, or -1. Why one did
  // not open is kept for usable().
  void start(int current, Retry retry = Retry::when_due);

  // The devices for the calling thread's host data that have not failed, each call starting with
  // another. Starts them. Throws, with the reason, if there is none.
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
  struct Entry {
    std::atomic<Gpu*> gpu{nullptr};
    std::unique_ptr<Gpu> owner;
    Backoff backoff;
  };

  bool takes_one_device() const { return !config_.all_devices && config_.devices.empty(); }
  std::vector<int> wanted(int current) const;
  std::vector<Gpu*> started();
  std::vector<Gpu*> working();
  void start_driver();
  Gpu& open(int index);
  void try_to(Backoff& backoff, Retry retry, const std::function<void()>& body);

  const DeviceSetConfig config_;
  Observer& observer_;

  // Held while the driver starts or a device opens. Readers of the atomics do without it.
  std::mutex lock_;
  std::unique_ptr<device::Backend> backend_;
  Backoff driver_backoff_;
  std::atomic<int> device_count_{0};
  std::array<Entry, device::max_devices> entries_;
  std::atomic<int> first_opened_{-1};
  std::string start_failure_;

  std::atomic<unsigned> turn_{0};
};

}  // namespace gpucrypt::transfer
