#include "src/transfer/pipeline.h"

#include "src/transfer/self_test.h"

namespace gpucrypt::transfer {

using device::Fault;

// One thread's part of a call. It fills one slot while the device works on another.
class Pipeline::Worker {
 public:
  Worker(Resources& resources, const Work& work, const Plan& plan, unsigned index)
      : resources_(resources), work_(work), plan_(plan), turn_(index) {}

  // Returns false if there was no task left.
  bool submit_next(TaskQueue& tasks) {
    InFlightTask current{tasks.next()};
    if (current.task == nullptr) return false;
    submit(current);
    wait_for_previous();
    previous_ = std::move(current);
    return true;
  }

  size_t run(TaskQueue& tasks) {
    while (submit_next(tasks)) {
    }
    wait_for_previous();
    return done_on_cpu_;
  }

 private:
  struct InFlightTask {
    std::unique_ptr<Task> task;
    Gpu* gpu = nullptr;
    SlotHandle slot = {};  // null unless the task is on the device
  };

  // The worker's own device while that works, and then any other.
  Gpu& pick_gpu() {
    for (size_t i = 0; i < plan_.gpus.size(); ++i) {
      Gpu& gpu = *plan_.gpus[(turn_ + i) % plan_.gpus.size()];
      if (!gpu.is_retired()) return gpu;
    }
    return *plan_.gpus.front();
  }

  SlotHandle take_slot(Gpu& gpu, size_t bytes) {
    SlotPool& pool = resources_.slots;
    const auto reusable = [&] {
      return spare_ != nullptr && &spare_->gpu() == &gpu && !pool.is_contended() &&
             spare_->capacity() >= bytes + Slot::spare;
    };
    if (reusable()) return std::move(spare_);
    spare_.reset();
    if (previous_.slot != nullptr) {
      if (SlotHandle slot = pool.try_acquire(gpu, bytes)) return slot;
      wait_for_previous();
      if (reusable()) return std::move(spare_);
      spare_.reset();
    }
    return pool.acquire(gpu, bytes);
  }

  void submit(InFlightTask& current) {
    Gpu& gpu = *(current.gpu = &pick_gpu());
    if (plan_.cpu_may_take_over && gpu.is_short_of_memory()) return redo_on_cpu(current);
    try {
      if (gpu.is_retired()) throw Fault(Fault::Kind::broken, gpu.retirement_cause());
      if (tested_ != &gpu) {
        // The check needs a slot, and nobody may wait for one while holding another.
        wait_for_previous();
        spare_.reset();
        self_test(resources_, gpu, work_);
        tested_ = &gpu;
      }
      current.slot = take_slot(gpu, current.task->slot_bytes);
      current.slot->begin(plan_.use);
      current.task->enqueue(*current.slot);
      current.slot->submit();
      if (plan_.use.async) resources_.slots.abandon_to_stream(std::move(current.slot));
    } catch (const Fault& fault) {
      recover(current, fault);
    }
  }

  void wait_for_previous() {
    if (previous_.slot == nullptr) return;
    try {
      previous_.slot->finish();
      previous_.task->collect();
    } catch (const Fault& fault) {
      return recover(previous_, fault);
    }
    spare_ = std::move(previous_.slot);
  }

  void recover(InFlightTask& current, const Fault& fault) {
    const bool intact = current.slot == nullptr || current.slot->is_input_intact();
    current.slot.reset();
    current.gpu->report(fault);
    if (!plan_.cpu_may_take_over) {
      fail(fault.status(), "{}{}",
           fault.kind() == Fault::Kind::unsuited ? "" : "the GPU failed: ", fault.what());
    }
    if (!intact) {
      fail(fault.status(), "the GPU failed while working in place, so the input is lost: {}",
           fault.what());
    }
    redo_on_cpu(current);
  }

  void redo_on_cpu(InFlightTask& current) {
    const auto follow = [&] {
      current.gpu->device().borrow_stream(plan_.use.stream)->synchronize();
    };
    if (plan_.use.follow && !attempt(follow)) {
      fail(GPUCRYPT_ERROR_DEVICE, "the GPU failed, and the stream's earlier work may be lost");
    }
    current.task->run_on_cpu();
    done_on_cpu_ += current.task->payload;
  }

  Resources& resources_;
  const Work& work_;
  const Plan& plan_;
  unsigned turn_;
  const Gpu* tested_ = nullptr;
  InFlightTask previous_;
  SlotHandle spare_;
  size_t done_on_cpu_ = 0;
};

Pipeline::Pipeline(Resources& resources, Work& work, const RunOptions& options)
    : resources_(resources),
      work_(work),
      plan_(make_plan(resources, work, options)),
      tasks_(work, plan_.budget) {
  if (plan_.workers > 1) return;
  only_worker_ = std::make_unique<Worker>(resources, work, plan_, 0);
  // Tasks on the caller's stream go there now, ahead of whatever the caller adds next.
  while (only_worker_->submit_next(tasks_) && plan_.use.follow) {
  }
}

Pipeline::~Pipeline() = default;

size_t Pipeline::finish() {
  if (const auto worker = std::move(only_worker_)) return worker->run(tasks_);
  std::atomic<size_t> done_on_cpu{0};
  tasks_.run(plan_.workers, [&](unsigned index) {
    done_on_cpu += Worker(resources_, work_, plan_, index).run(tasks_);
  });
  return done_on_cpu;
}

void run_on_cpu(Work& work, unsigned threads) {
  const size_t chunk = threads == 1 ? 64 * mib : chunk_size(work.payload, threads, 2 * mib);
  TaskQueue tasks(work, {chunk, false});
  tasks.run(threads_for(work.payload, chunk, threads), [&](unsigned /*index*/) {
    while (const std::unique_ptr<Task> task = tasks.next()) task->run_on_cpu();
  });
}

}  // namespace gpucrypt::transfer
