// GPUs emulated on the CPU, for tests. They run the real kernels behind really asynchronous
// streams, and can fail on demand.
#pragma once

#include <optional>

#include "src/base/bytes.h"
#include "src/device/device.h"

namespace gpucrypt::device::emulated {

enum class FaultKind { none, start, alloc, copy, launch, wait, partial, corrupt };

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

const Inspector& inspector();

// As cudaSetDevice() does for the calling thread; -1 leaves it with no device.
void set_current_device(int device);

// Every live pinned and GPU allocation.
std::vector<Location> allocations();

// As a program's own calls to the driver would, this pins ordinary memory, or divides GPU memory
// into mappings, until it ends. What the pieces leave out of a GPU allocation is not mapped.
class Remapping {
 public:
  explicit Remapping(std::vector<Location> pieces);
  Remapping(const Remapping&) = delete;
  Remapping& operator=(const Remapping&) = delete;
  ~Remapping();

 private:
  std::vector<Location> pieces_;
};

// As a program resets a real device: pinned memory can no longer be read or written.
void reset_devices();

}  // namespace gpucrypt::device::emulated
