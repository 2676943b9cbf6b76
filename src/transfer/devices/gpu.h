// A device in service: its transfer method, its health, and the kernels that it has got right.
#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "src/device/device.h"
#include "src/transfer/methods/method.h"

namespace gpucrypt::transfer {

class Gpu;

// A finished chunk's three phases, as milliseconds since its device started.
struct ChunkTimes {
  const char* kernel;
  unsigned stream;
  double start;
  double upload;
  double compute;
  double download;
};

// Hears what the devices do, from any thread.
class Observer {
 public:
  virtual bool wants_times() const = 0;
  virtual void started(const Gpu& gpu) = 0;
  virtual void launched() = 0;
  virtual void finished(const Gpu& gpu, const ChunkTimes& times) = 0;
  virtual void failed(const Gpu& gpu, const device::Fault& fault) = 0;

 protected:
  ~Observer() = default;
};

class Gpu {
 public:
  // A null `method` picks the best that works.
  Gpu(std::shared_ptr<device::Device> device, const Method* method, Observer& observer);

  device::Device& device() const { return *device_; }
  const std::shared_ptr<device::Device>& shared_device() const { return device_; }
  const device::Properties& properties() const { return device_->properties(); }
  const Method& method() const { return *method_; }
  Observer& observer() const { return observer_; }
  const device::Event& start_event() const { return *start_event_; }

  // Tells the observer, and retires the device unless the fault may pass.
  void report(const device::Fault& fault);
  bool is_retired() const { return retired_; }
  std::string retirement_cause() const;

  // Whether memory ran out so recently that a call with a choice should not try again.
  bool is_short_of_memory() const;

  // Runs `check` unless it has passed here before for this kernel. It throws if it does not pass.
  void self_test_once(const kernels::Kernel& kernel, const std::function<void()>& check);

 private:
  const Method& best_method();
  bool copies_beat_mapping(uint8_t* pinned, size_t size);

  std::shared_ptr<device::Device> device_;
  Observer& observer_;
  const Method* method_;
  device::PooledEvent start_event_;
  std::atomic<bool> retired_{false};
  std::atomic<double> short_of_memory_until_{0};
  mutable std::mutex lock_;
  std::string cause_;
  std::set<const kernels::Kernel*> tested_;
};

}  // namespace gpucrypt::transfer
