// Finding out where a caller's buffers are, checking them, and small moves between places.
#pragma once

#include <cstring>
#include <functional>

#include "src/base/secret.h"
#include "src/device/buffer.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {

inline uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

inline bool holds(const device::Location& known, const void* data, size_t size) {
  const size_t offset = address_of(data) - address_of(known.begin);
  return offset < known.size && size <= known.size - offset;
}

// Remembers the allocations that it has seen, so that a batch costs few questions to the driver.
// It must not outlive the call.
class Locator {
 public:
  // Throws, naming the buffer as `what`, if it is null or passes the end of its GPU allocation.
  Input input(const void* data, size_t size, const char* what) {
    const auto* first = static_cast<const uint8_t*>(data);
    for (unsigned i = 0; i < recent_.size(); ++i) {
      if (!holds(recent_[i], first, size)) continue;
      latest_ = i;
      return {first, size, recent_[i].place, recent_[i].device};
    }
    return ask(first, size, what);
  }

  Output output(void* data, size_t size, const char* what) {
    const Input found = input(data, size, what);
    return {static_cast<uint8_t*>(data), size, found.place, found.device};
  }

  // The allocation that was met last if it is in `place`, or else one that holds nothing.
  device::Location latest_in(Place place) const {
    return recent_[latest_].place == place ? recent_[latest_] : device::Location{};
  }

 private:
  Input ask(const uint8_t* first, size_t size, const char* what);

  std::array<device::Location, 8> recent_{};
  unsigned oldest_ = 0;
  unsigned latest_ = 0;
};

template <class Byte>
[[gnu::noinline]] Buffer<Byte> locate_buffer(Byte* data, size_t size) {
  const Input found = Locator().input(data, size, "the buffer");
  return {data, size, found.place, found.device};
}

// A buffer from an EVP call. Unless GPU_POINTERS is on, it is taken for ordinary memory for now.
template <class Byte>
[[gnu::always_inline]] inline Buffer<Byte> evp_buffer(Byte* data, size_t size) {
  if (!settings().gpu_pointers || data == nullptr) return {data, size};
  return locate_buffer(data, size);
}

// The same buffer, located now that its call may go to a device. Asks nothing of a driver that
// this call would not start.
template <class Byte>
Buffer<Byte> located(const Buffer<Byte>& buffer);

inline bool overlap(const Input& a, const Input& b) {
  const uintptr_t first = address_of(a.data);
  const uintptr_t second = address_of(b.data);
  return a.data != nullptr && a.size != 0 && b.size != 0 && first < second + b.size &&
         second < first + a.size;
}

inline bool overlap_partly(const Input& in, const Input& out) {
  return in.data != out.data && overlap(in, out);
}

// Blocks until the caller's stream has reached this call, if the call follows one.
void wait_for_turn(const Order& order, const MemoryKinds& data);

// Waits for a stream, or for the default stream of each device in use. Throws if asynchronous work
// has failed since the last such wait.
void synchronize(void* stream);

// Copies between any places; the buffers may overlap. Blocks unless the order is asynchronous.
void copy_across(const Input& from, const Output& to, const Order& order);

inline void copy_bytes(const Input& from, const Output& to, const Order& order = {}) {
  if (from.size == 0) return;
  if (from.on_host() && to.on_host() && !order.follow) {
    std::memmove(to.data, from.data, from.size);
  } else {
    copy_across(from, to, order);
  }
}

// Writes zeros in any place, and blocks.
void clear_bytes(const Output& to, const Order& order);

// A host copy of something small, such as a key, from wherever it is.
SecretBytes fetch_bytes(const Input& from, const Order& order = {});

// Hands `use(offset, piece)` a host copy of each piece of something of any size. It may change the
// piece, and returns whether to go on. Blocks, and returns whether all were used.
bool fetch_in_pieces(const Input& from, const Order& order,
                     const std::function<bool(size_t, const Output&)>& use);

// For the steps of a call that must have their result before the next one.
inline Order blocking(Order order) {
  order.async = false;
  return order;
}

}  // namespace gpucrypt
