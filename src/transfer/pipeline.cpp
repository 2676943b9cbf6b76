#include "src/transfer/pipeline.h"

#include <optional>

#include "kernels/platform/span.h"
#include "src/base/thread_pool.h"

namespace gpucrypt::transfer {
namespace {

using device::Fault;

// Below this, a chunk does not repay waking a thread for it.
constexpr size_t smallest_chunk = 128 * kib;

// Hands a work's tasks to several threads, until one of them fails.
class Dealer {
 public:
  Dealer(Work& work, const Budget& budget) : work_(work), budget_(budget) {}

  std::unique_ptr<Task> next() {
    const std::lock_guard lock(lock_);
    return failure_ == nullptr ? work_.next(budget_) : nullptr;
  }

  void play(unsigned threads, const std::function<void(unsigned)>& player) {
    run_on_threads(threads, [&](unsigned member) {
      try {
        player(member);
      } catch (const std::exception&) {
        const std::lock_guard lock(lock_);
        if (failure_ == nullptr) failure_ = std::current_exception();
      }
    });
    if (failure_ != nullptr) std::rethrow_exception(failure_);
  }

 private:
  Work& work_;
  const Budget budget_;
  std::mutex lock_;
  std::exception_ptr failure_;
};

struct Plan {
  std::vector<Gpu*> gpus;
  Budget budget{kernels::max_span_size, false};
  unsigned lanes = 1;
  SlotUse use;
  bool async = false;
  bool cpu_may_take_over = false;
};

// Small enough to give every thread a few chunks.
size_t chunk_size(size_t payload, unsigned threads, size_t largest) {
  return std::min(largest, std::max(smallest_chunk, round_up(payload / (3 * threads), 64 * kib)));
}

unsigned threads_for(size_t payload, size_t chunk, unsigned most) {
  return std::clamp<size_t>(payload / (2 * std::max(chunk, smallest_chunk)), 1, most);
}

Plan make_plan(DeviceSet& devices, const Work& work, const RunOptions& options) {
  const MemoryKinds& data = work.memory_kinds;
  const bool follow = options.order.follow || data.on_gpu();
  Plan plan;
  plan.gpus =
      follow ? std::vector{&devices.gpu_following(options.order, data.gpu)} : devices.usable();
  plan.cpu_may_take_over = options.cpu_may_take_over && !data.on_gpu();

  const auto reaches = [&](const Gpu* gpu) {
    if (data.ordinary || !data.pinned) return !data.ordinary;
    return options.order.async ? gpu->properties().can_map_host_memory
                               : gpu->method().way_in(data, work.payload) == Path::direct;
  };
  const bool staged = !std::all_of(plan.gpus.begin(), plan.gpus.end(), reaches);
  plan.use.bulk = work.payload >= 8 * mib;
  plan.budget.staged = plan.use.staged = staged;
  if (staged) {
    // Without ordinary memory to copy, threads only keep the device fed.
    const bool copies = data.ordinary || data.misaligned_pinned;
    const unsigned threads = copies ? options.threads : std::min(options.threads, 2U);
    plan.budget.bytes = chunk_size(work.payload, threads, devices.buffer_size());
    plan.lanes = threads_for(work.payload, plan.budget.bytes, threads);
  } else if (plan.gpus.size() > 1) {
    plan.budget.bytes = chunk_size(work.payload, plan.gpus.size(), 64 * mib);
  } else if (work.scatters_over_bus && !options.order.async) {
    // The bus loses a tenth of its rate once the warps are megabytes apart.
    plan.budget.bytes = 512 * kib * plan.gpus.front()->properties().sms;
  }
  if (work.payload > plan.budget.bytes) plan.lanes = std::max<size_t>(plan.lanes, plan.gpus.size());

  plan.use.alone = work.payload <= plan.budget.bytes;
  if (follow && !staged && plan.use.alone) {
    plan.use.follow = true;
    plan.use.stream = options.order.stream;
    plan.async = options.order.async && plan.gpus.front()->properties().can_map_host_memory;
  } else if (follow) {
    Gpu& gpu = *plan.gpus.front();
    try {
      gpu.device().borrow_stream(options.order.stream)->synchronize();
    } catch (const Fault& fault) {
      gpu.report(fault);
      throw;
    }
  }
  return plan;
}

// One thread's part of a call. It fills one slot while the device works on another.
class Lane {
 public:
  Lane(DeviceSet& devices, const Work& work, const Plan& plan, unsigned index)
      : devices_(devices), work_(work), plan_(plan), turn_(index) {}

  size_t run(Dealer& dealer) {
    while (std::unique_ptr<Task> task = dealer.next()) {
      Flight flight{std::move(task)};
      take_off(flight);
      land_previous();
      previous_ = std::move(flight);
    }
    land_previous();
    return done_on_cpu_;
  }

 private:
  struct Flight {
    std::unique_ptr<Task> task;
    Gpu* gpu = nullptr;
    SlotHandle slot = {};  // null unless the task is on the device
  };

  // The lane's own device while that works, and then any other.
  Gpu& pick_gpu() {
    for (size_t i = 0; i < plan_.gpus.size(); ++i) {
      Gpu& gpu = *plan_.gpus[(turn_ + i) % plan_.gpus.size()];
      if (!gpu.is_retired()) return gpu;
    }
    return *plan_.gpus.front();
  }

  SlotHandle take_slot(Gpu& gpu, size_t bytes) {
    SlotPool& pool = devices_.slots();
    const auto reusable = [&] {
      return spare_ != nullptr && &spare_->gpu() == &gpu && !pool.is_contended() &&
             spare_->capacity() >= bytes + Slot::spare;
    };
    if (reusable()) return std::move(spare_);
    spare_.reset();
    if (previous_.slot != nullptr) {
      if (SlotHandle slot = pool.try_acquire(gpu, bytes)) return slot;
      land_previous();
      if (reusable()) return std::move(spare_);
      spare_.reset();
    }
    return pool.acquire(gpu, bytes);
  }

  void take_off(Flight& flight) {
    Gpu& gpu = *(flight.gpu = &pick_gpu());
    if (plan_.cpu_may_take_over && gpu.is_short_of_memory()) return redo_on_cpu(flight);
    try {
      if (gpu.is_retired()) throw Fault(Fault::Kind::broken, gpu.retirement_cause());
      if (tested_ != &gpu) {
        // The check needs a slot, and nobody may wait for one while holding another.
        land_previous();
        spare_.reset();
        self_test(devices_, gpu, work_);
        tested_ = &gpu;
      }
      flight.slot = take_slot(gpu, flight.task->slot_bytes);
      flight.slot->begin(plan_.use);
      flight.task->enqueue(*flight.slot);
      flight.slot->submit(plan_.async);
      if (plan_.async) devices_.slots().abandon_to_stream(std::move(flight.slot));
    } catch (const Fault& fault) {
      recover(flight, fault);
    }
  }

  void land_previous() {
    if (previous_.slot == nullptr) return;
    try {
      previous_.slot->finish();
    } catch (const Fault& fault) {
      return recover(previous_, fault);
    }
    previous_.task->collect();
    spare_ = std::move(previous_.slot);
  }

  void recover(Flight& flight, const Fault& fault) {
    const bool intact = flight.slot == nullptr || flight.slot->is_input_intact();
    flight.slot.reset();
    flight.gpu->report(fault);
    if (!plan_.cpu_may_take_over) {
      fail(fault.status(),
           fault.kind() == Fault::Kind::unsuited ? "" : "the GPU failed: ", fault.what());
    }
    if (!intact) {
      fail(fault.status(),
           "the GPU failed while working in place, so the input is lost: ", fault.what());
    }
    redo_on_cpu(flight);
  }

  void redo_on_cpu(Flight& flight) {
    const auto follow = [&] {
      flight.gpu->device().borrow_stream(plan_.use.stream)->synchronize();
    };
    if (plan_.use.follow && !attempt(follow)) {
      fail(GPUCRYPT_ERROR_DEVICE, "the GPU failed, and the stream's earlier work may be lost");
    }
    flight.task->run_on_cpu();
    done_on_cpu_ += flight.task->payload;
  }

  DeviceSet& devices_;
  const Work& work_;
  const Plan& plan_;
  unsigned turn_;
  const Gpu* tested_ = nullptr;
  Flight previous_;
  SlotHandle spare_;
  size_t done_on_cpu_ = 0;
};

}  // namespace

size_t run_on_gpus(DeviceSet& devices, Work& work, const RunOptions& options) {
  const Plan plan = make_plan(devices, work, options);
  Dealer dealer(work, plan.budget);
  std::atomic<size_t> done_on_cpu{0};
  dealer.play(plan.lanes,
              [&](unsigned lane) { done_on_cpu += Lane(devices, work, plan, lane).run(dealer); });
  return done_on_cpu;
}

void run_on_cpu(Work& work, unsigned threads) {
  const size_t chunk = threads == 1 ? 64 * mib : chunk_size(work.payload, threads, 2 * mib);
  Dealer dealer(work, {chunk, false});
  dealer.play(threads_for(work.payload, chunk, threads), [&](unsigned /*member*/) {
    while (const std::unique_ptr<Task> task = dealer.next()) task->run_on_cpu();
  });
}

void self_test(DeviceSet& devices, Gpu& gpu, const Work& work) {
  gpu.self_test_once(work.kernel(), [&] {
    const auto on_gpu = [&](Work& sample) {
      while (const std::unique_ptr<Task> task = sample.next({64 * kib, true})) {
        const SlotHandle slot = devices.slots().acquire(gpu, task->slot_bytes);
        slot->begin({.counted = false});
        task->enqueue(*slot);
        slot->submit();
        slot->finish();
        task->collect();
      }
    };
    if (work.known_answer(on_gpu) !=
        work.known_answer([](Work& sample) { run_on_cpu(sample, 1); })) {
      throw Fault(Fault::Kind::broken, text("kernel ", work.kernel().name,
                                            " gave a wrong result in its known-answer check"));
    }
  });
}

std::vector<uint8_t> sample_bytes(size_t size) {
  std::vector<uint8_t> bytes(size);
  uint32_t state = 1;
  for (uint8_t& byte : bytes) byte = (state = state * 1664525 + 1013904223) >> 24;
  return bytes;
}

}  // namespace gpucrypt::transfer
