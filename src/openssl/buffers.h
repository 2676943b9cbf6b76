// Locating the buffers of EVP calls, which is put off until a call may go to a device.
#pragma once

#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {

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
Buffer<Byte> located(const Buffer<Byte>& buffer) {
  const Settings& current = settings();
  const bool may_be_used = current.policy == Policy::gpu || device_state() == DeviceState::ready;
  if (buffer.data == nullptr || current.gpu_pointers || !may_be_used || device_ban()) return buffer;
  return locate_buffer(buffer.data, buffer.size);
}

}  // namespace gpucrypt
