#include "src/device/cuda/primary_contexts.h"

#include <array>

#include "src/device/device.h"

namespace gpucrypt::device::cuda {
namespace {

struct Retained {
  std::array<std::atomic<CUcontext>, max_devices> by_device{};
};

}  // namespace

CUcontext retain_primary_context(int device) {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, device), "starting the device");
  stop_calls_at_exit();
  return per_process<Retained>().by_device.at(device) = context;
}

std::vector<CUcontext> retained_contexts() {
  std::vector<CUcontext> contexts;
  for (CUcontext context : per_process<Retained>().by_device) {
    if (context != nullptr) contexts.push_back(context);
  }
  return contexts;
}

CUcontext running_primary_context(int device) {
  CUcontext context = per_process<Retained>().by_device.at(device);
  if (context != nullptr) return context;
  const Driver& cuda = driver();
  const DriverCall call;
  unsigned flags = 0;
  int running = 0;
  // Only retaining a context gives its handle, and that would start one that is not running.
  if (cuda.cuDevicePrimaryCtxGetState(device, &flags, &running) == CUDA_SUCCESS && running != 0 &&
      cuda.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS) {
    cuda.cuDevicePrimaryCtxRelease(device);
  }
  return context;
}

}  // namespace gpucrypt::device::cuda
