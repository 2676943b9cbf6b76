// Questions about the program's own use of its GPUs: its memory, its streams and its threads.
#pragma once

#include <cstdint>

#include "src/device/memory.h"

namespace gpucrypt::device {

// The stretch of memory around an address that one allocation backs. For ordinary memory only
// `place` is known.
struct Location {
  Place place = Place::ordinary;
  int device = 0;
  const uint8_t* begin = nullptr;
  size_t size = 0;

  // Whether a buffer may run on into whatever is mapped next. That is so where a program
  // builds one range of addresses out of several mappings.
  bool may_continue = false;

  // Whether this is pinned memory that our kernels cannot reach at its host address. It is staged
  // as ordinary memory is.
  bool host_only = false;
};

// No call starts a driver or opens a device. Where the program has not started the driver either,
// all memory is ordinary and no stream has work.
class Inspector {
 public:
  // Throws for GPU memory that no kernel of ours could use, and says why.
  virtual Location locate(const void* address) const = 0;

  // The device of the calling thread's current context, and that of a stream; -1 if there is none.
  virtual int current_device() const = 0;
  virtual int device_of_stream(void* handle) const = 0;

  // Waits for the work on a stream. A default stream is that of the thread's current device or, if
  // it has none, that of each device in use.
  virtual void wait_for_stream(void* handle) const = 0;

  // Waits for the default stream of the current device and of each device in use.
  virtual void wait_for_default_streams() const = 0;

  // As locate(), but joined with the mappings that follow it, as far as `size` bytes need them.
  Location locate_range(const void* address, size_t size) const;

  // How many of these bytes a copy engine can take in one go, as they lie in one allocation.
  size_t contiguous_size(const void* address, size_t size) const;

 protected:
  ~Inspector() = default;
};

// For when no driver can be asked: what the CPU cannot read must be GPU memory.
Location guess_location(const void* address);

// As in CUDA, the handles 0 and 1 name the legacy default stream, and 2 the thread's own.
inline bool is_default_stream(const void* handle) {
  return reinterpret_cast<uintptr_t>(handle) <= 2;
}

// The default streams wait for each other, and so share what is reported to them.
inline void* reporting_stream(void* handle) { return is_default_stream(handle) ? nullptr : handle; }

}  // namespace gpucrypt::device
