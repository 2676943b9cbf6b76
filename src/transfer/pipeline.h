// Runs a work's tasks through the slot pool, so that copying in, kernels and copying out overlap.
#pragma once

#include "src/transfer/plan.h"
#include "src/transfer/task_queue.h"

namespace gpucrypt::transfer {

// One work on its way through the devices. The work and the resources must outlive it.
class Pipeline {
 public:
  // Where one thread feeds the devices, this enqueues the first task, and usually the only one.
  Pipeline(Resources& resources, Work& work, const RunOptions& options);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  // Does the rest, on any thread. Returns how much of the payload the CPU did after a fault. When
  // this throws, nothing is running any more, and the output may be partly written.
  size_t finish();

 private:
  class Worker;

  Resources& resources_;
  Work& work_;
  const Plan plan_;
  TaskQueue tasks_;
  std::unique_ptr<Worker> only_worker_;
};

// Host memory only.
void run_on_cpu(Work& work, unsigned threads);

}  // namespace gpucrypt::transfer
