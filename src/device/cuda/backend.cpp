#include "src/device/cuda/backend.h"

#include "kernels/utility/utility.h"
#include "src/base/process.h"
#include "src/device/cuda/cuda_device.h"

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
  if (10 * properties.major + properties.minor < 75) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "{} has compute capability {}.{}, below 7.5", properties.name,
         properties.major, properties.minor);
  }
  CUcontext context = nullptr;
  check(cuda.cuDevicePrimaryCtxRetain(&context, handle), "starting the device");
  stop_calls_at_exit();
  auto device = std::make_shared<CudaDevice>(std::move(properties), context);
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

  int device_of_stream(void* handle) override {
    const Driver& cuda = driver();
    CUcontext context = nullptr;
    CUdevice device = 0;
    const DriverCall call;
    if (cuda.stream_get_context(static_cast<CUstream>(handle), &context) != CUDA_SUCCESS) return -1;
    check(ContextScope(Context(context))->cuCtxGetDevice(&device), "asking about the stream");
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

Location locate(const void* address) {
  const Driver* cuda = driver_if_loaded();
  if (cuda == nullptr) return {};
  unsigned type = 0;
  int device = 0;
  const uint8_t* begin = nullptr;
  size_t size = 0;
  unsigned managed = 0;
  CUpointer_attribute questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* answers[] = {&type, &device, &begin, &size, &managed};
  const CUresult result = cuda->cuPointerGetAttributes(std::size(questions), questions, answers,
                                                       reinterpret_cast<CUdeviceptr>(address));
  // A child of a host that had started CUDA is told that it has not.
  if (result == CUDA_ERROR_NOT_INITIALIZED && fork_generation() == 0) return {};
  if (result != CUDA_SUCCESS) return guess_location(address);
  if (type == 0) return {};
  const bool on_host = type == CU_MEMORYTYPE_HOST && managed == 0;
  return {on_host ? Place::pinned : Place::gpu, std::max(device, 0), begin, size};
}

}  // namespace gpucrypt::device::cuda
