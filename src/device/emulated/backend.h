// GPUs emulated on the CPU, for tests. They run the real kernels behind really asynchronous
// streams, and can fail on demand.
#pragma once

#include <optional>

#include "src/base/bytes.h"
#include "src/device/device.h"

namespace gpucrypt::device::emulated {

enum class FaultKind { none, alloc, copy, launch, wait, partial, corrupt };

struct Options {
  int devices = 1;
  size_t shared_memory = 227 * kib;
  bool can_map_host_memory = true;

  // Each operation is done before the call that enqueues it returns.
  bool blocking = false;

  // Operations are held back until the host waits for them, and streams then advance in a seeded
  // order. A missing wait thus gives a wrong result.
  std::optional<unsigned> reorder_seed = {};

  // Fails operation `fault_at` of this kind, counting from 1 over all the devices.
  FaultKind fault = FaultKind::none;
  unsigned fault_at = 0;
};

std::unique_ptr<Backend> make_backend(const Options& options);

Location locate(const void* address);

// Every live pinned and GPU allocation.
std::vector<Location> allocations();

// As a program resets a real device: pinned memory can no longer be read or written.
void reset_devices();

}  // namespace gpucrypt::device::emulated
