#include "src/device/cuda/cuda_device.h"

#include "src/base/thread_pool.h"
#include "src/device/cuda/images.h"
#include "src/device/cuda/inspector.h"

namespace gpucrypt::device::cuda {
namespace {

CUdeviceptr on_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

std::string_view unit_of(const kernels::Kernel& kernel) {
  std::string_view unit = kernel.file;
  unit.remove_prefix(unit.rfind('/') + 1);
  return unit.substr(0, unit.find('.'));
}

// The driver calls this, and forbids calls to itself meanwhile.
void release_on_own_thread(void* held) {
  attempt([held] {
    if (is_exiting()) return;
    run_in_background([held] { delete static_cast<std::shared_ptr<void>*>(held); });
  });
}

class CudaEvent final : public Event {
 public:
  CudaEvent(const Context& context, EventKind kind) : context_(context) {
    const unsigned flags = (kind == EventKind::timed ? 0 : CU_EVENT_DISABLE_TIMING) |
                           (kind == EventKind::sleeping ? CU_EVENT_BLOCKING_SYNC : 0);
    check(ContextScope(context_)->cuEventCreate(&event_, flags), "creating an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override {
    attempt([this] { ContextScope(context_)->cuEventDestroy(event_); });
  }

  void wait() override {
    check(ContextScope(context_)->cuEventSynchronize(event_), "waiting for the device");
  }

  bool is_done() override {
    const CUresult result = ContextScope(context_)->cuEventQuery(event_);
    if (result != CUDA_ERROR_NOT_READY) check(result, "asking the device");
    return result == CUDA_SUCCESS;
  }

  double milliseconds_since(const Event& earlier) const override {
    float elapsed = 0;
    check(ContextScope(context_)->event_elapsed_time(&elapsed, handle_of(earlier), event_),
          "reading an event's time");
    return elapsed;
  }

  static CUevent handle_of(const Event& event) {
    return static_cast<const CudaEvent&>(event).event_;
  }

 private:
  const Context& context_;
  CUevent event_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(CudaDevice& device) : Stream(inspector()), device_(device), owned_(true) {
    check(scope()->cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "creating a stream");
  }
  CudaStream(CudaDevice& device, CUstream borrowed, bool capturing)
      : Stream(inspector()), device_(device), stream_(borrowed), capturing_(capturing) {}
  ~CudaStream() override {
    if (owned_) attempt([this] { scope()->cuStreamDestroy(stream_); });
  }

  void* handle() override { return stream_; }
  bool is_capturing() const override { return capturing_; }

  uint64_t id() override {
    unsigned long long number = 0;
    check(scope()->cuStreamGetId(stream_, &number), "asking about the stream");
    return number;
  }

  void give_to_graph(std::shared_ptr<void> owned) override {
    const ContextScope cuda = scope();
    CUstreamCaptureStatus status{};
    CUgraph graph = nullptr;
    check_capture(cuda->stream_capture_info(stream_, &status, nullptr, &graph, nullptr, nullptr));
    auto held = std::make_unique<std::shared_ptr<void>>(std::move(owned));
    CUuserObject object = nullptr;
    check_capture(cuda->cuUserObjectCreate(&object, held.get(), release_on_own_thread, 1,
                                           CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    static_cast<void>(held.release());
    const CUresult result = cuda->cuGraphRetainUserObject(graph, object, 1, 0);
    cuda->cuUserObjectRelease(object, 1);
    check_capture(result);
  }

 private:
  ContextScope scope() const { return ContextScope(device_.context()); }

  // A capture that the program has broken is no fault of the device's.
  static void check_capture(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    fail(GPUCRYPT_ERROR_ARGUMENT, "the graph cannot take this call: {}", describe(result));
  }

  void check_enqueued(CUresult result, const char* action) const {
    capturing_ ? check_capture(result) : check(result, action);
  }

  void do_copy(void* to, const void* from, size_t size) override {
    const CUresult result = scope()->cuMemcpyAsync(on_device(to), on_device(from), size, stream_);
    if (result == CUDA_ERROR_INVALID_VALUE) {
      throw Fault(Fault::Kind::unsuited, GPUCRYPT_ERROR_ARGUMENT,
                  "the driver cannot copy this buffer");
    }
    check(result, "copying");
  }

  void do_zero(void* memory, size_t size) override {
    check_enqueued(scope()->cuMemsetD8Async(on_device(memory), 0, size, stream_), "wiping");
  }

  void do_launch(const Launch& launch) override {
    const kernels::Kernel& kernel = launch.kernel;
    CUfunction function = device_.function_for(kernel);
    void* arguments[] = {const_cast<void*>(launch.params)};
    check_enqueued(scope()->cuLaunchKernel(function, launch.blocks, 1, 1, kernel.threads, 1, 1,
                                           kernel.shared_bytes, stream_, arguments, nullptr),
                   "launching a kernel");
  }

  void do_record(Event& event) override {
    check(scope()->cuEventRecord(CudaEvent::handle_of(event), stream_), "recording an event");
  }

  void do_wait_for(const Event& event) override {
    check(scope()->cuStreamWaitEvent(stream_, CudaEvent::handle_of(event), 0), "ordering streams");
  }

  void do_synchronize() override {
    check(scope()->cuStreamSynchronize(stream_), "waiting for the device");
  }

  CudaDevice& device_;
  CUstream stream_ = nullptr;
  bool owned_ = false;
  bool capturing_ = false;
};

}  // namespace

// Whatever may make the driver map memory takes a deep stack, and so runs on a thread of ours.
std::unique_ptr<Stream> CudaDevice::make_stream() {
  std::unique_ptr<Stream> stream;
  run_on_own_thread([&] { stream = std::make_unique<CudaStream>(*this); });
  return stream;
}

std::unique_ptr<Stream> CudaDevice::wrap_stream(void* handle) {
  auto* stream = static_cast<CUstream>(handle);
  const ContextScope cuda(context_);
  const bool capturing = is_capturing(cuda, stream);
  CUcontext owner = nullptr;
  if (cuda->stream_get_context(stream, &owner) != CUDA_SUCCESS || owner != context_.handle()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the stream is not in the primary context of device {}",
         properties().index);
  }
  return std::make_unique<CudaStream>(*this, stream, capturing);
}

std::unique_ptr<Event> CudaDevice::make_event(EventKind kind) {
  std::unique_ptr<Event> event;
  run_on_own_thread([&] { event = std::make_unique<CudaEvent>(context_, kind); });
  return event;
}

bool CudaDevice::was_reset() const noexcept {
  bool reset = false;
  attempt([&] { reset = context_.was_reset(); });
  return reset;
}

void CudaDevice::enter(const std::function<void()>& calls) {
  const ContextScope scope(context_);
  calls();
}

void* CudaDevice::allocate(Place place, size_t size) {
  void* memory = nullptr;
  run_on_own_thread([&] {
    const ContextScope cuda(context_);
    if (place == Place::pinned) {
      constexpr unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
      return check(cuda->cuMemHostAlloc(&memory, size, flags), "pinning memory");
    }
    CUdeviceptr address = 0;
    check(cuda->cuMemAlloc(&address, size), "allocating GPU memory");
    memory = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  });
  return memory;
}

void CudaDevice::release(Place place, void* memory) noexcept {
  attempt([&] {
    run_on_own_thread([&] {
      const ContextScope cuda(context_);
      place == Place::pinned ? cuda->cuMemFreeHost(memory) : cuda->cuMemFree(on_device(memory));
    });
  });
}

CUfunction CudaDevice::function_for(const kernels::Kernel& kernel) {
  const std::lock_guard lock(functions_lock_);
  if (const auto found = functions_.find(&kernel); found != functions_.end()) return found->second;
  CUfunction function = nullptr;
  run_on_own_thread([&] {
    const ContextScope cuda(context_);
    check(cuda->cuModuleGetFunction(&function, module_for(unit_of(kernel)), kernel.name),
          "finding a kernel");
    check(cuda->cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(kernel.shared_bytes)),
          "reserving shared memory");
  });
  return functions_[&kernel] = function;
}

void CudaDevice::load_kernels() {
  const std::lock_guard lock(functions_lock_);
  if (has_all_kernels_) return;
  run_on_own_thread([this] {
    const ContextScope cuda(context_);
    for (const KernelImage* image = kernel_images; image->unit != nullptr; ++image) {
      CUmodule module = module_for(image->unit);
      // The driver puts off loading each function of a module, too.
      unsigned count = 0;
      if (cuda->module_function_count(&count, module) != CUDA_SUCCESS) continue;
      std::vector<CUfunction> functions(count);
      check(cuda->module_functions(functions.data(), count, module), "listing the kernels");
      for (CUfunction function : functions)
        check(cuda->load_function(function), "loading a kernel");
    }
  });
  has_all_kernels_ = true;
}

// The first of the unit's images that this driver and card take.
CUmodule CudaDevice::module_for(std::string_view unit) {
  if (const auto found = modules_.find(unit); found != modules_.end()) return found->second;
  CUresult result = CUDA_ERROR_NOT_FOUND;
  for (const KernelImage* image = kernel_images; image->unit != nullptr; ++image) {
    if (unit != image->unit) continue;
    CUmodule module = nullptr;
    result = ContextScope(context_)->cuModuleLoadData(&module, image->data);
    if (result == CUDA_SUCCESS) return modules_[unit] = module;
  }
  check(result, "loading the kernels");
  return nullptr;
}

}  // namespace gpucrypt::device::cuda
