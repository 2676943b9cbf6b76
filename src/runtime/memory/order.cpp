#include "src/runtime/memory/order.h"

#include "src/runtime/devices/startup.h"
#include "src/transfer/resident/index_flags.h"
#include "src/transfer/staging/async_failures.h"

namespace gpucrypt {
namespace {

template <class Wait>
void run_wait(void* stream, Wait wait) {
  // A forked child has no streams, and in an exiting process they may be gone.
  if (device_ban()) return;
  try {
    wait();
  } catch (const device::Fault& fault) {
    report_stream_fault(stream, fault);
    throw;
  }
}

}  // namespace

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
  if (data.on_gpu()) {
    on_stream(blocking(order), data, [](device::Stream& /*stream*/) {});
  } else if (order.follow) {
    wait_for_stream(order.stream);
  }
}

void wait_for_stream(void* stream) {
  run_wait(stream, [&] { inspector().wait_for_stream(stream); });
}

void synchronize(void* stream) {
  std::exception_ptr failed_wait;
  try {
    if (stream != nullptr) {
      wait_for_stream(stream);
    } else {
      run_wait(stream, [] { inspector().wait_for_default_streams(); });
    }
  } catch (const device::Fault&) {
    // A failed call of ours is the likely cause, and must not be reported a second time later.
    failed_wait = std::current_exception();
  }
  collect_finished_work();
  if (const std::string cause = transfer::take_async_failure(stream); !cause.empty()) {
    fail(GPUCRYPT_ERROR_DEVICE, "an asynchronous call failed: {}", cause);
  }
  if (failed_wait != nullptr) std::rethrow_exception(failed_wait);
  if (!device_ban() && transfer::take_bad_index_flag(stream)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "an asynchronous call on pages had an index out of range");
  }
}

}  // namespace gpucrypt
