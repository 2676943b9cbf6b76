// What the layers above need from a GPU, real or emulated.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "src/device/inspector.h"
#include "src/device/stream.h"

namespace gpucrypt::device {

inline constexpr int max_devices = 64;

struct Properties {
  int index = 0;
  std::string name;
  int major = 0;
  int minor = 0;
  unsigned sms = 0;
  size_t shared_memory = 0;  // the most that one block may have
  bool integrated = false;
  bool can_map_host_memory = false;
  bool emulated = false;
};

enum class EventKind {
  plain,     // a thread that waits for it spins, and so returns soonest
  timed,     // costs more, so only reports use it
  sleeping,  // leaves the core to others during a long wait
};

enum class Capture { refused, allowed };

// Goes back to its device's pool when it ends.
struct EventReturner {
  Device* device;
  EventKind kind;
  void operator()(Event* event) const noexcept;
};
using PooledEvent = std::unique_ptr<Event, EventReturner>;

// Every call may come from any thread, and throws Fault if the device fails.
class Device {
 public:
  explicit Device(Properties properties) : properties_(std::move(properties)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const Properties& properties() const { return properties_; }

  // A stream that is ordered with no other.
  virtual std::unique_ptr<Stream> make_stream() = 0;

  // The caller's own stream; null is the default stream. Refuses one that we cannot work on.
  std::unique_ptr<Stream> borrow_stream(void* handle, Capture capture = Capture::refused);

  PooledEvent take_event(EventKind kind);

  // Whether the host program has reset the device. Every handle then dangles, and so does every
  // address of pinned memory.
  virtual bool was_reset() const noexcept = 0;

  // Runs `calls`, which then share the cost of entering the device's context.
  virtual void enter(const std::function<void()>& calls) { calls(); }

  // Loads every kernel now. Loading one at its first use waits for all that the device is running.
  virtual void load_kernels() {}

  // The table in GPU memory, ready for what is enqueued on `user` from now on. The first caller
  // starts the upload; nobody waits for it on the host.
  const void* constants(const kernels::ConstantTable& table, Stream& user);

  // The first of a kernel and its fallbacks that fits this device.
  const kernels::Kernel& variant_of(const kernels::Kernel& kernel) const;

  // For Memory, which owns the results.
  virtual void* allocate(Place place, size_t size) = 0;
  virtual void release(Place place, void* memory) noexcept = 0;

 protected:
  virtual std::unique_ptr<Stream> wrap_stream(void* handle) = 0;
  virtual std::unique_ptr<Event> make_event(EventKind kind) = 0;

  // A subclass that can end calls this from its destructor, while it can still release memory.
  void drop_resources() noexcept;

 private:
  friend EventReturner;

  struct Upload {
    GpuMemory<uint8_t> memory;
    PooledEvent pending;  // null once it is known to be done
  };

  Properties properties_;
  std::mutex events_lock_;
  std::map<EventKind, std::vector<std::unique_ptr<Event>>> idle_events_;
  std::mutex uploads_lock_;
  std::unique_ptr<Stream> upload_stream_;
  std::map<const void*, Upload> uploads_;
};

// A family of devices.
class Backend {
 public:
  virtual ~Backend() = default;

  // The first starts the driver, and throws in place of giving 0. Both throw
  // Error(GPUCRYPT_ERROR_NO_DEVICE) if asking again could not help, and a Fault if it might.
  virtual int count_devices() = 0;
  virtual std::shared_ptr<Device> open(int index) = 0;
};

}  // namespace gpucrypt::device
