// What the layers above need from a GPU, real or emulated.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "src/device/memory.h"
#include "src/device/stream.h"

namespace gpucrypt::device {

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

// Timed events cost more, so only reports use them.
enum class Timing { off, on };

// Goes back to its device's pool when it ends.
struct EventReturner {
  Device* device;
  Timing timing;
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
  virtual std::unique_ptr<Stream> borrow_stream(void* handle) = 0;

  PooledEvent take_event(Timing timing);

  // Whether the host program has reset the device. Every handle then dangles, and so does every
  // address of pinned memory.
  virtual bool was_reset() const noexcept = 0;

  // The table in GPU memory, ready for what is enqueued on `user` from now on. The first caller
  // starts the upload; nobody waits for it on the host.
  const void* constants(const kernels::ConstantTable& table, Stream& user);

  // The first of a kernel and its fallbacks that fits this device.
  const kernels::Kernel& variant_of(const kernels::Kernel& kernel) const;

  // For Memory, which owns the results.
  virtual void* allocate(Place place, size_t size) = 0;
  virtual void release(Place place, void* memory) noexcept = 0;

 protected:
  virtual std::unique_ptr<Event> make_event(Timing timing) = 0;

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
  std::map<Timing, std::vector<std::unique_ptr<Event>>> idle_events_;
  std::mutex uploads_lock_;
  std::unique_ptr<Stream> upload_stream_;
  std::map<const void*, Upload> uploads_;
};

// The allocation that holds an address. For ordinary memory only `place` is known.
struct Location {
  Place place = Place::ordinary;
  int device = 0;
  const uint8_t* begin = nullptr;
  size_t size = 0;
};

// For when no driver can be asked: what the CPU cannot read must be GPU memory.
Location guess_location(const void* address);

// A family of devices.
class Backend {
 public:
  virtual ~Backend() = default;

  // Starts the driver. Throws Error(GPUCRYPT_ERROR_NO_DEVICE), with the reason, in place of 0.
  virtual int count_devices() = 0;
  virtual std::shared_ptr<Device> open(int index) = 0;

  // The device that a caller's stream belongs to; -1 if that is not known.
  virtual int device_of_stream(void* /*handle*/) { return -1; }
};

}  // namespace gpucrypt::device
