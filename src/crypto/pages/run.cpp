#include "src/crypto/pages/run.h"

#include "src/crypto/pages/page_stager.h"
#include "src/crypto/pages/page_work.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/routing/router.h"
#include "src/transfer/resident/index_flags.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

// Takes no slot, so it never has to wait for one, and a graph can hold it. Returns false, with
// nothing done, if the device cannot do it; the pipeline then knows what to do instead.
bool launch_directly(transfer::Resources& resources, const PageOperation& operation,
                     const PageSet& pages, const PageWork& work, const Order& order) {
  transfer::Gpu& gpu = resources.devices.gpu_following(order, work.memory_kinds.gpu);
  if (gpu.is_retired() || !gpu.properties().can_map_host_memory) return false;
  bool capturing = false;
  const auto enqueue = [&] {
    const auto stream = gpu.device().borrow_stream(order.stream, device::Capture::allowed);
    capturing = stream->is_capturing();
    transfer::self_test(resources, gpu, work);
    kernels::Pages on_device = pages_in_place(pages);
    if (pages.index.exists()) {
      on_device.bad_index = transfer::bad_index_flag(gpu.shared_device(), order.stream, capturing);
    }
    PageLaunch launch(gpu, *stream, work.memory_kinds.pinned);
    operation.launch(launch, pages.job, on_device);
  };
  try {
    gpu.device().enter(std::cref(enqueue));
  } catch (const device::Fault& fault) {
    gpu.report(fault);
    // The kernel may have started, and work in place must not be done twice.
    if (capturing || pages.in.extent.data == pages.out.extent.data) throw;
    return false;
  }
  count_gpu(operation.algorithm(), pages.payload());
  return true;
}

// Such a page has to pass through the slots in chunks.
bool is_too_large_to_stage(const PageSet& pages, const Order& order) {
  const bool is_direct = order.async && !pages.copied().ordinary;
  return !is_direct && PageStager::room_for_page(pages, !order.async) > settings().memory_limit / 4;
}

// After a failure, clears what may be unverified, unless it is all that is left of the input.
void withdraw_output(const PageSet& pages, const Order& order) noexcept {
  if (pages.job != PageJob::open || pages.in.extent.data == pages.out.extent.data) return;
  const Order when = pages.out.extent.on_host() ? Order{} : order;
  attempt([&] {
    for_each_page(
        pages, [&](const Page& page) { return clear_bytes(page.out, when), false; }, when);
  });
}

}  // namespace

PageErrors run_pages(const PageOperation& operation, const PageSet& pages, const Order& order) {
  if (is_too_large_to_stage(pages, order)) {
    wait_for_turn(order, pages.bulk());
    return for_each_page(pages, operation.one_by_one(pages.job, blocking(order)), blocking(order));
  }
  PageWork work(operation, pages, order);
  Route route({.algorithm = operation.algorithm(),
               .size = pages.payload(),
               .memory_kinds = work.memory_kinds,
               .order = order,
               .serial_bytes = operation.serial_bytes(pages.in.size),
               .suits_cpu_threads = pages.count > 1,
               .divisible = pages.count > 1});
  if (order.async && route.on_gpu() && !pages.copied().ordinary &&
      launch_directly(route.resources(), operation, pages, work, order)) {
    return {};
  }
  try {
    route.run(work);
  } catch (const Error& error) {
    if (error.status() == GPUCRYPT_ERROR_DEVICE || error.status() == GPUCRYPT_ERROR_MEMORY) {
      withdraw_output(pages, blocking(order));
    }
    throw;
  }
  return work.errors();
}

}  // namespace gpucrypt
