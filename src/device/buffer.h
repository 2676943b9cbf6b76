// A caller's memory, and when work on it may run.
#pragma once

#include <cstdint>

#include "src/base/error.h"
#include "src/device/memory.h"

namespace gpucrypt {

template <class Byte>
struct Buffer {
  Byte* data = nullptr;
  size_t size = 0;
  Place place = Place::ordinary;
  int device = 0;  // of GPU memory

  Buffer slice(size_t offset, size_t length) const {
    return {data == nullptr ? nullptr : data + offset, length, place, device};
  }
  Buffer from(size_t offset) const { return slice(offset, size - offset); }
  bool on_host() const { return place != Place::gpu; }
  operator Buffer<const uint8_t>() const { return {data, size, place, device}; }
};

using Input = Buffer<const uint8_t>;
using Output = Buffer<uint8_t>;

// Where the bulk of a call's data is.
struct MemoryKinds {
  bool ordinary = false;
  bool pinned = false;
  bool misaligned_pinned = false;
  int gpu = -1;  // the device, if some of it is in GPU memory

  // `skip` is as in kernels::Span.
  MemoryKinds& add(const Input& buffer, size_t skip = 0) {
    if (buffer.data == nullptr || buffer.size == 0) return *this;
    if (buffer.place == Place::gpu) {
      if (on_gpu() && gpu != buffer.device) {
        fail(GPUCRYPT_ERROR_ARGUMENT, "the buffers are on two devices, {} and {}", gpu,
             buffer.device);
      }
      gpu = buffer.device;
    } else if (buffer.place == Place::pinned) {
      pinned = true;
      misaligned_pinned |= (reinterpret_cast<uintptr_t>(buffer.data) - skip) % 16 != 0;
    } else {
      ordinary = true;
    }
    return *this;
  }

  bool on_gpu() const { return gpu >= 0; }
};

struct Order {
  // Whether to follow the caller's stream. Work on GPU memory always does.
  bool follow = false;
  void* stream = nullptr;

  // Whether the call may return with its tasks only enqueued. Task::collect() is then never called.
  // Only for calls with no ordinary memory to read or write later.
  bool async = false;
};

}  // namespace gpucrypt
