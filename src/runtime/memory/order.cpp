#include "src/runtime/memory/order.h"

#include "src/runtime/devices/startup.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {

void on_stream(const Order& order, const MemoryKinds& data,
               const std::function<void(device::Stream&)>& enqueue) {
  const auto resources = current_resources();
  transfer::Gpu& gpu = resources->devices.gpu_following(order, data.gpu);
  try {
    const auto stream = gpu.device().borrow_stream(order.stream);
    enqueue(*stream);
    if (!order.async) stream->synchronize();
  } catch (const device::Fault& fault) {
    gpu.report(fault);
    throw;
  }
}

void wait_for_turn(const Order& order, const MemoryKinds& data) {
  if (!data.on_gpu() && !order.follow) return;
  const bool may_wait = !device_ban() && settings().device_kind != DeviceKind::none;
  // Streams do not write ordinary memory behind the host's back.
  if (!data.on_gpu() && !data.pinned && !may_wait) return;
  on_stream(blocking(order), data, [](device::Stream& /*stream*/) {});
}

void synchronize(void* stream) {
  if (stream == nullptr && !has_opened_a_device()) return;
  const auto resources = current_resources();
  if (stream != nullptr) {
    wait_for_turn({.follow = true, .stream = stream}, {.pinned = true});
  } else {
    for (const transfer::Gpu* gpu : resources->devices.opened())
      wait_for_turn({}, {.gpu = gpu->properties().index});
  }
  resources->slots.collect_finished();
  if (const std::string cause = resources->slots.take_failure(); !cause.empty()) {
    fail(GPUCRYPT_ERROR_DEVICE, "an asynchronous call failed: {}", cause);
  }
}

}  // namespace gpucrypt
