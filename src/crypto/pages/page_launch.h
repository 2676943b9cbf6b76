// Where a kernel for pages runs: in a slot, or straight on the caller's stream.
#pragma once

#include "src/transfer/resident/stream_use.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

class PageLaunch : public transfer::StreamUse {
 public:
  PageLaunch(transfer::Gpu& gpu, device::Stream& stream, bool over_bus)
      : StreamUse(gpu.shared_device(), stream), gpu_(gpu), stream_(stream), over_bus_(over_bus) {}

  PageLaunch(transfer::Slot& slot, bool over_bus)
      : PageLaunch(slot.gpu(), slot.stream(), over_bus) {
    slot_ = &slot;
  }

  transfer::Gpu& gpu() const { return gpu_; }

  // Whether the pages are in host memory, and whether the call has no other launch.
  bool is_over_bus() const { return over_bus_; }
  bool is_alone() const { return slot_ == nullptr || slot_->use().alone; }

  template <class Params>
  void launch(const kernels::Kernel& kernel, unsigned blocks, const Params& params) {
    if (slot_ != nullptr) {
      slot_->launch(kernel, blocks, params);
    } else {
      stream_.launch({gpu_.device().variant_of(kernel), blocks, &params});
      gpu_.observer().launched();
    }
    launched();
  }

 private:
  transfer::Gpu& gpu_;
  device::Stream& stream_;
  bool over_bus_;
  transfer::Slot* slot_ = nullptr;
};

}  // namespace gpucrypt
