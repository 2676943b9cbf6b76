#include "src/device/cuda/backend.h"

#include "kernels/platform/limits.h"
#include "kernels/utility/utility.h"
#include "src/base/process.h"
#include "src/device/cuda/cuda_device.h"
#include "src/device/cuda/primary_contexts.h"

namespace gpucrypt::device::cuda {
namespace {

// A device stays open for good: its context, kernels and tables serve every later use.
struct OpenDevices {
  std::mutex lock;
  std::map<std::pair<int, size_t>, std::shared_ptr<Device>> by_index_and_shared_memory;
};

Properties read_properties(const Driver& cuda, CUdevice device, int index) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(cuda.cuDeviceGetAttribute(&value, which, device), "reading the device's properties");
    return value;
  };
  char name[256] = {};
  check(cuda.cuDeviceGetName(name, sizeof name - 1, device), "reading the device's name");
  return {
      .index = index,
      .name = name,
      .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .sms = static_cast<unsigned>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      .shared_memory =
          static_cast<size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
      .can_map_host_memory = attribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY) != 0,
  };
}

std::shared_ptr<Device> start_device(int index, size_t most_shared_memory) {
  const DriverCall call;
  const Driver& cuda = driver();
  CUdevice handle = 0;
  check(cuda.cuDeviceGet(&handle, index), "finding the device");
  Properties properties = read_properties(cuda, handle, index);
  properties.shared_memory = std::min(properties.shared_memory, most_shared_memory);
  if (properties.major >= 12) {
    properties.shared_memory =
        std::min<size_t>(properties.shared_memory, kernels::shared_memory_from_12);
  }
  if (10 * properties.major + properties.minor < 75) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "{} has compute capability {}.{}, below 7.5", properties.name,
         properties.major, properties.minor);
  }
  auto device = std::make_shared<CudaDevice>(std::move(properties), retain_primary_context(index));
  // Shows now whether this build has code that the device can run.
  device->function_for(kernels::copy_span);
  return device;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(size_t most_shared_memory) : most_shared_memory_(most_shared_memory) {}

  int count_devices() override {
    const Driver& cuda = driver();
    const DriverCall call;
    int count = 0;
    CUresult result = cuda.cuInit(0);
    static std::atomic<bool> first_start{true};
    if (first_start.exchange(false)) stop_calls_at_exit();
    if (result == CUDA_SUCCESS) result = cuda.cuDeviceGetCount(&count);
    if (result == CUDA_SUCCESS && count == 0) result = CUDA_ERROR_NO_DEVICE;
    // A driver that is short of memory or still starting may do better later.
    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_SYSTEM_NOT_READY ||
        result == CUDA_ERROR_DEVICE_UNAVAILABLE) {
      check(result, "starting CUDA");
    }
    if (result != CUDA_SUCCESS)
      fail(GPUCRYPT_ERROR_NO_DEVICE, "starting CUDA: {}", describe(result));
    return count;
  }

  std::shared_ptr<Device> open(int index) override {
    auto& devices = per_process<OpenDevices>();
    const std::lock_guard lock(devices.lock);
    auto& device = devices.by_index_and_shared_memory[{index, most_shared_memory_}];
    if (device == nullptr) device = start_device(index, most_shared_memory_);
    return device;
  }

 private:
  size_t most_shared_memory_;
};

}  // namespace

bool is_built() { return true; }

std::unique_ptr<Backend> make_backend(size_t most_shared_memory) {
  return std::make_unique<CudaBackend>(most_shared_memory);
}

}  // namespace gpucrypt::device::cuda
