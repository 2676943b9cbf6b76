#include "src/device/cuda/inspector.h"

#include <algorithm>

#include "src/device/cuda/primary_contexts.h"

namespace gpucrypt::device::cuda {
namespace {

struct PointerAttributes {
  unsigned type = 0;
  int device = 0;
  unsigned managed = 0;
  CUcontext context = nullptr;
  void* pool = nullptr;
  const void* device_address = nullptr;

  // The addresses that were allocated or reserved together, and those that one mapping backs. A
  // mapping may hold many small allocations, and a reservation many mappings.
  const uint8_t* range = nullptr;
  size_t range_size = 0;
  const uint8_t* mapping = nullptr;
  size_t mapping_size = 0;

  CUresult read(const Driver& cuda, const void* address) {
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,        CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,    CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,  CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    void* answers[] = {&type,           &device, &managed,    &context, &pool,
                       &device_address, &range,  &range_size, &mapping, &mapping_size};
    const CUresult result = cuda.cuPointerGetAttributes(std::size(questions), questions, answers,
                                                        reinterpret_cast<CUdeviceptr>(address));
    device = std::max(device, 0);
    return result;
  }

  // Memory from cuMemCreate() belongs to no context, and the program maps it as it likes.
  bool is_mapped_by_program() const {
    return context == nullptr && pool == nullptr && managed == 0;
  }

  bool is_of_another_context() const {
    return context != nullptr && managed == 0 && context != running_primary_context(device);
  }

  // Whether kernels see this pinned memory at its host address.
  bool is_mapped_at(const void* address) const {
    // The driver answers for the current context, and this thread may have none.
    CUcontext primary = device_address == nullptr ? running_primary_context(device) : nullptr;
    if (primary == nullptr) return device_address == address;
    const ContextScope cuda(primary);
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    const void* seen = nullptr;
    void* answer = &seen;
    cuda->cuPointerGetAttributes(1, &question, &answer, reinterpret_cast<CUdeviceptr>(address));
    return seen == address;
  }

  Location location(Place place) const {
    if (!is_mapped_by_program() || mapping_size == 0) return {place, device, range, range_size};
    return {place, device, mapping, mapping_size, true};
  }
};

// Null if the thread has none, or if the driver has not been started.
CUcontext current_context() {
  const Driver* cuda = driver_if_loaded();
  CUcontext context = nullptr;
  return cuda != nullptr && cuda->cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : nullptr;
}

CUcontext context_of_stream(void* handle) {
  if (is_default_stream(handle)) return current_context();
  const Driver* cuda = driver_if_loaded();
  if (cuda == nullptr) return nullptr;
  const DriverCall call;
  CUcontext context = nullptr;
  const CUresult result = cuda->stream_get_context(static_cast<CUstream>(handle), &context);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_INITIALIZED) return context;
  fail(GPUCRYPT_ERROR_ARGUMENT, "the stream cannot be used: {}", describe(result));
}

void wait_in(CUcontext handle, void* stream) {
  const DriverCall call;
  unsigned long long number = 0;
  // The work of a context that the program has reset or destroyed is over.
  const CUresult result = driver().cuCtxGetId(handle, &number);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT) return;
  const ContextScope cuda(handle);
  if (is_capturing(cuda, static_cast<CUstream>(stream))) throw capture_refusal();
  check(cuda->cuStreamSynchronize(static_cast<CUstream>(stream)), "waiting for the stream");
}

// The CUDA runtime gives a thread with no context of its own that of device 0.
std::vector<CUcontext> contexts_in_use() {
  std::vector<CUcontext> contexts = retained_contexts();
  if (contexts.empty() && driver_if_loaded() != nullptr) {
    if (CUcontext first = running_primary_context(0)) contexts.push_back(first);
  }
  return contexts;
}

class CudaInspector final : public Inspector {
 public:
  Location locate(const void* address) const override {
    const Driver* cuda = driver_if_loaded();
    if (cuda == nullptr) return {};
    PointerAttributes memory;
    const CUresult result = memory.read(*cuda, address);
    // A child of a host that had started CUDA is told that it has not.
    if (result == CUDA_ERROR_NOT_INITIALIZED && fork_generation() == 0) return {};
    if (result != CUDA_SUCCESS) return guess_location(address);
    if (memory.type == 0) return {};
    if (memory.type == CU_MEMORYTYPE_HOST && memory.managed == 0) {
      Location found = memory.location(Place::pinned);
      found.host_only = memory.is_of_another_context() || !memory.is_mapped_at(address);
      return found;
    }
    if (memory.is_of_another_context()) {
      fail(GPUCRYPT_ERROR_ARGUMENT,
           "the GPU memory belongs to a context other than the primary context of device {}",
           memory.device);
    }
    return memory.location(Place::gpu);
  }

  int current_device() const override {
    CUdevice device = 0;
    const bool has_one =
        current_context() != nullptr && driver().cuCtxGetDevice(&device) == CUDA_SUCCESS;
    return has_one ? device : -1;
  }

  int device_of_stream(void* handle) const override {
    if (is_default_stream(handle)) return current_device();
    CUcontext context = context_of_stream(handle);
    CUdevice device = -1;
    if (context != nullptr) {
      check(ContextScope(context)->cuCtxGetDevice(&device), "asking about the stream");
    }
    return device;
  }

  void wait_for_stream(void* handle) const override {
    if (CUcontext context = context_of_stream(handle)) return wait_in(context, handle);
    if (!is_default_stream(handle)) return;
    for (CUcontext context : contexts_in_use()) wait_in(context, handle);
  }

  void wait_for_default_streams() const override {
    CUcontext current = current_context();
    if (current != nullptr) wait_in(current, nullptr);
    for (CUcontext context : current != nullptr ? retained_contexts() : contexts_in_use()) {
      if (context != current) wait_in(context, nullptr);
    }
  }
};

}  // namespace

const Inspector& inspector() {
  static constexpr CudaInspector instance;
  return instance;
}

}  // namespace gpucrypt::device::cuda
