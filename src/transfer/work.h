// What the core hands to the pipeline.
#pragma once

#include "src/transfer/staging/slot.h"

namespace gpucrypt::transfer {

// A piece of work that needs no other piece. Tasks run on any thread and device, in any order.
class Task {
 public:
  virtual ~Task() = default;

  // Gets addresses from the slot, and launches kernels.
  virtual void enqueue(Slot& slot) = 0;

  // Reads the slot's results once the kernels have succeeded. Tasks may do this at the same time.
  // One that finds them wrong throws a Fault, before it has passed anything on.
  virtual void collect() {}

  // Does the same work on the CPU, collecting included. Never called on GPU memory.
  virtual void run_on_cpu() = 0;

  size_t payload = 0;     // the bytes that the statistics count
  size_t slot_bytes = 0;  // what enqueue() may take from the slot, beyond Slot::spare
};

struct Budget {
  // The payload that a task should stay within. A piece that cannot be cut may pass it.
  size_t bytes;

  // Whether the payload's host buffers may take room in the slot.
  bool staged;
};

class Work {
 public:
  using Runner = std::function<void(Work&)>;

  virtual ~Work() = default;

  // The next task, or null after the last. Called under a lock, and in order: no later task has
  // touched its data yet. An asynchronous call's data must not be read here, which is possible
  // because its budget covers the whole of it.
  virtual std::unique_ptr<Task> next(const Budget& budget) = 0;

  // The main kernel. At its first use on a device, known_answer() is called twice, with runners for
  // the device and for the CPU. It builds a small work of this kind on fixed data in ordinary
  // memory, runs it, and returns all that came out.
  virtual const kernels::Kernel& kernel() const = 0;
  virtual std::vector<uint8_t> known_answer(const Runner& run) const = 0;

  size_t payload = 0;
  size_t messages = 1;  // that the payload is in
  MemoryKinds memory_kinds;

  // Whether each warp has a stretch of host memory of its own, which grows with the task.
  bool scatters_over_bus = false;
};

}  // namespace gpucrypt::transfer
