// How a work is cut into tasks, and which devices, threads and stream run them.
#pragma once

#include "kernels/platform/span.h"
#include "src/transfer/resources.h"
#include "src/transfer/work.h"

namespace gpucrypt::transfer {

struct RunOptions {
  Order order;
  unsigned threads = 1;
  bool cpu_may_take_over = true;
  Gpu* gpu = nullptr;  // for host data, in place of the calling thread's devices
};

struct Plan {
  std::vector<Gpu*> gpus;
  Budget budget{kernels::max_span_size, false};
  unsigned workers = 1;
  SlotUse use;
  bool cpu_may_take_over = false;
};

// If the tasks will not run on the stream that the call follows, this waits for that stream.
Plan make_plan(Resources& resources, const Work& work, const RunOptions& options);

// Small enough to give every thread a few chunks.
size_t chunk_size(size_t payload, unsigned threads, size_t largest);

unsigned threads_for(size_t payload, size_t chunk, unsigned most);

}  // namespace gpucrypt::transfer
