#include "src/transfer/devices/gpu.h"

#include <cstring>

#include "kernels/utility/utility.h"
#include "src/base/bytes.h"
#include "src/base/process.h"

namespace gpucrypt::transfer {

Gpu::Gpu(std::shared_ptr<device::Device> device, const Method* method, Observer& observer)
    : device_(std::move(device)),
      observer_(observer),
      method_(method != nullptr ? method : &best_method()),
      start_event_(device_->take_event(device::EventKind::timed)) {
  if (method_ == &zero_copy_method() && !properties().can_map_host_memory) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "TRANSFER is zero-copy, but the device cannot map host memory");
  }
  device_->make_stream()->record(*start_event_);
}

const Method& Gpu::best_method() {
  constexpr size_t sample = 256 * kib;
  device::PinnedMemory<uint8_t> pinned;
  try {
    pinned = {*device_, sample};
  } catch (const device::Fault& fault) {
    if (fault.kind() != device::Fault::Kind::out_of_memory) throw;
    observer_.failed(*this, fault);
    return pageable_method();
  }
  if (!properties().can_map_host_memory) return pinned_method();
  if (properties().emulated || properties().integrated) return zero_copy_method();
  return copies_beat_mapping(pinned.data(), sample) ? pinned_method() : zero_copy_method();
}

bool Gpu::copies_beat_mapping(uint8_t* pinned, size_t size) {
  const device::GpuMemory<uint8_t> on_gpu(*device_, size);
  const auto stream = device_->make_stream();
  const auto pass = [&](uint8_t* data) {
    const kernels::Span span{data, data, size, 0};
    stream->launch({kernels::copy_span, 16, &span});
  };
  const auto best_time = [&](const auto& enqueue) {
    double best = 1e9;
    for (int round = 0; round < 3; ++round) {
      const double start = seconds_now();
      enqueue();
      stream->synchronize();
      best = std::min(best, seconds_now() - start);
    }
    return best;
  };
  std::memset(pinned, 0x5a, size);
  const double mapped = best_time([&] { pass(pinned); });
  const double copied = best_time([&] {
    stream->copy(on_gpu.data(), pinned, size);
    pass(on_gpu.data());
    stream->copy(pinned, on_gpu.data(), size);
  });
  // The margin keeps another program's load on the device from deciding this.
  return 1.5 * copied < mapped;
}

void Gpu::report(const device::Fault& fault) {
  using Kind = device::Fault::Kind;
  if (fault.kind() == Kind::exiting || fault.kind() == Kind::unsuited) return;
  if (fault.kind() == Kind::out_of_memory) {
    short_of_memory_until_ = seconds_now() + 1;
  } else {
    const std::lock_guard lock(lock_);
    if (retired_) return;
    cause_ = fault.what();
    retired_ = true;
  }
  observer_.failed(*this, fault);
}

std::string Gpu::retirement_cause() const {
  const std::lock_guard lock(lock_);
  return text("device {} has failed: {}", properties().index, cause_);
}

bool Gpu::is_short_of_memory() const {
  const double until = short_of_memory_until_;
  return until != 0 && seconds_now() < until;
}

void Gpu::self_test_once(const kernels::Kernel& kernel, const std::function<void()>& check) {
  {
    const std::lock_guard lock(lock_);
    if (tested_.contains(&kernel)) return;
  }
  // Unlocked, since the check needs a slot. Threads that race here each run it.
  run_on_own_thread(check);
  const std::lock_guard lock(lock_);
  tested_.insert(&kernel);
}

}  // namespace gpucrypt::transfer
