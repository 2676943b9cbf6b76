#include "src/transfer/plan.h"

namespace gpucrypt::transfer {
namespace {

// Below this, a chunk does not repay waking a thread for it.
constexpr size_t smallest_chunk = 128 * kib;

}  // namespace

size_t chunk_size(size_t payload, unsigned threads, size_t largest) {
  return std::min(largest, std::max(smallest_chunk, round_up(payload / (3 * threads), 64 * kib)));
}

unsigned threads_for(size_t payload, size_t chunk, unsigned most) {
  return std::clamp<size_t>(payload / (2 * std::max(chunk, smallest_chunk)), 1, most);
}

Plan make_plan(Resources& resources, const Work& work, const RunOptions& options) {
  const MemoryKinds& data = work.memory_kinds;
  const bool follow = options.order.follow || data.on_gpu();
  Plan plan;
  Gpu* const only =
      follow ? &resources.devices.gpu_following(options.order, data.gpu) : options.gpu;
  plan.gpus = only != nullptr ? std::vector{only} : resources.devices.usable();
  plan.cpu_may_take_over = options.cpu_may_take_over && !data.on_gpu();

  const auto reaches = [&](const Gpu* gpu) {
    if (data.ordinary || !data.pinned) return !data.ordinary;
    return options.order.async ? gpu->properties().can_map_host_memory
                               : gpu->method().is_direct(data, work.payload, work.messages);
  };
  const bool staged = !std::all_of(plan.gpus.begin(), plan.gpus.end(), reaches);
  plan.use.bulk = work.payload >= 8 * mib;
  plan.budget.staged = plan.use.staged = staged;
  if (staged) {
    // Without ordinary memory to copy, threads only keep the device fed.
    const bool copies = data.ordinary || data.misaligned_pinned;
    const unsigned threads = copies ? options.threads : std::min(options.threads, 2U);
    plan.budget.bytes = chunk_size(work.payload, threads, resources.buffer_size);
    plan.workers = threads_for(work.payload, plan.budget.bytes, threads);
  } else if (plan.gpus.size() > 1) {
    plan.budget.bytes = chunk_size(work.payload, plan.gpus.size(), 64 * mib);
  } else if (work.scatters_over_bus && !options.order.async) {
    // The bus loses a tenth of its rate once the warps are megabytes apart.
    plan.budget.bytes = 512 * kib * plan.gpus.front()->properties().sms;
  }
  if (work.payload > plan.budget.bytes)
    plan.workers = std::max<size_t>(plan.workers, plan.gpus.size());

  plan.use.alone = work.payload <= plan.budget.bytes;
  if (follow && !staged && plan.use.alone) {
    plan.use.follow = true;
    plan.use.stream = options.order.stream;
    plan.use.async = options.order.async && plan.gpus.front()->properties().can_map_host_memory;
  } else if (follow) {
    Gpu& gpu = *plan.gpus.front();
    try {
      gpu.device().borrow_stream(options.order.stream)->synchronize();
    } catch (const device::Fault& fault) {
      gpu.report(fault);
      throw;
    }
  }
  return plan;
}

}  // namespace gpucrypt::transfer
