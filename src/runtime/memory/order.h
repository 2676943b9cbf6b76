// Following the caller's stream.
#pragma once

#include <functional>

#include "src/device/buffer.h"
#include "src/device/stream.h"

namespace gpucrypt {

// Runs `enqueue` on the caller's stream, and waits unless the order is asynchronous.
void on_stream(const Order& order, const MemoryKinds& data,
               const std::function<void(device::Stream&)>& enqueue);

// Blocks until the caller's stream has reached this call, if the call follows one.
void wait_for_turn(const Order& order, const MemoryKinds& data);

// Waits for one of the caller's streams, and starts no device to do so.
void wait_for_stream(void* stream);

// Waits for a stream, or for the default stream of each device in use. Throws if asynchronous work
// on it has failed since the last such wait.
void synchronize(void* stream);

// For the steps of a call that must have their result before the next one.
inline Order blocking(Order order) {
  order.async = false;
  return order;
}

}  // namespace gpucrypt
