#pragma once

#include <unordered_map>

#include "src/device/cuda/driver.h"
#include "src/device/device.h"

namespace gpucrypt::device::cuda {

// Works in the device's primary context, which it shares with the host program and never resets.
class CudaDevice final : public Device {
 public:
  CudaDevice(Properties properties, CUcontext context)
      : Device(std::move(properties)), context_(context) {}

  std::unique_ptr<Stream> make_stream() override;
  bool was_reset() const noexcept override;
  void enter(const std::function<void()>& calls) override;
  void load_kernels() override;
  void* allocate(Place place, size_t size) override;
  void release(Place place, void* memory) noexcept override;

  const Context& context() const { return context_; }

  // Loads the kernel's image at first use.
  CUfunction function_for(const kernels::Kernel& kernel);

 private:
  std::unique_ptr<Stream> wrap_stream(void* handle) override;
  std::unique_ptr<Event> make_event(EventKind kind) override;
  CUmodule module_for(std::string_view unit);

  Context context_;
  std::mutex functions_lock_;
  std::unordered_map<std::string_view, CUmodule> modules_;
  std::unordered_map<const kernels::Kernel*, CUfunction> functions_;
  bool has_all_kernels_ = false;
};

}  // namespace gpucrypt::device::cuda
