#include "src/device/cuda/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <utility>

// Quotes a name after cuda.h has turned it into its versioned form.
#define GPUCRYPT_QUOTE(name) #name

namespace gpucrypt::device::cuda {
namespace {

constexpr const char* library_name = "libcuda.so.1";

std::atomic<const Driver*> loaded{nullptr};

// The context of this thread's innermost ContextScope, which another need not enter again.
thread_local CUcontext entered = nullptr;

struct CallsInProgress {
  std::atomic<unsigned> count{0};
};

template <class Function>
void resolve(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) {
    fail(GPUCRYPT_ERROR_NO_DEVICE, "the NVIDIA driver is too old: it lacks {}", name);
  }
}

template <class... Arguments>
void resolve_optional(void* library, const char* name, CUresult (*&function)(Arguments...)) {
  function = reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(library, name));
  if (function == nullptr) function = [](Arguments...) { return CUDA_ERROR_NOT_SUPPORTED; };
}

// Whether a library may have been loaded since this last returned true.
bool libraries_changed(unsigned long long& loads_seen) {
  unsigned long long loads = 0;
  // The loader's lock for this walk is not released in a forked child.
  const std::lock_guard lock(inherited_state_lock());
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds;
        return 1;
      },
      &loads);
  return std::exchange(loads_seen, loads) != loads;
}

}  // namespace

const Driver& driver() {
  const Driver* known = loaded.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  void* library = dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(GPUCRYPT_ERROR_NO_DEVICE, "no NVIDIA driver: {}", dlerror());
  auto functions = std::make_unique<Driver>();
#define GPUCRYPT_RESOLVE(name) resolve(library, GPUCRYPT_QUOTE(name), functions->name);
  GPUCRYPT_DRIVER_FUNCTIONS(GPUCRYPT_RESOLVE)
#define GPUCRYPT_RESOLVE_OPTIONAL(name) \
  resolve_optional(library, GPUCRYPT_QUOTE(name), functions->name);
  GPUCRYPT_OPTIONAL_DRIVER_FUNCTIONS(GPUCRYPT_RESOLVE_OPTIONAL)
  resolve_optional(library, "cuModuleGetFunctionCount", functions->module_function_count);
  resolve_optional(library, "cuModuleEnumerateFunctions", functions->module_functions);
  resolve_optional(library, "cuFuncLoad", functions->load_function);
  resolve_optional(library, "cuStreamGetCaptureInfo_v2", functions->stream_capture_info);
  resolve(library, "cuEventElapsedTime", functions->event_elapsed_time);
  resolve(library, "cuStreamGetCtx", functions->stream_get_context);
  if (!loaded.compare_exchange_strong(known, functions.get())) return *known;
  stop_calls_at_exit();
  return *functions.release();
}

const Driver* driver_if_loaded() {
  // Asking the loader takes its lock. A thread that keeps asking loads the driver instead, which
  // starts nothing and settles the question for good.
  constexpr unsigned most_questions = 10000;
  thread_local unsigned questions = 0;
  thread_local unsigned long long loads_seen = 0;
  if (const Driver* known = loaded.load(std::memory_order_acquire)) return known;
  if (questions > most_questions) return nullptr;
  if (++questions > most_questions) {
    attempt([] { run_on_own_thread(driver); });
  } else if (libraries_changed(loads_seen) &&
             dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
    attempt(driver);
  }
  return loaded.load(std::memory_order_acquire);
}

std::string describe(CUresult result) {
  const char* meaning = nullptr;
  driver().cuGetErrorString(result, &meaning);
  return text("{} (CUDA error {})", meaning != nullptr ? meaning : "unknown error",
              static_cast<int>(result));
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw Fault(Fault::Kind::broken, GPUCRYPT_ERROR_NO_DEVICE,
                text("{}: {}", action, describe(result)));
  }
  Fault::Kind kind = Fault::Kind::broken;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) kind = Fault::Kind::out_of_memory;
  if (result == CUDA_ERROR_DEINITIALIZED) kind = Fault::Kind::exiting;
  throw Fault(kind, text("{}: {}", action, describe(result)));
}

void stop_calls_at_exit() {
  std::atexit([] {
    if (process_state::exiting.exchange(true)) return;
    // A call may be waiting behind the host's own endless kernel.
    const double deadline = seconds_now() + 10;
    while (per_process<CallsInProgress>().count != 0 && seconds_now() < deadline) usleep(200);
  });
}

DriverCall::DriverCall() {
  auto& count = per_process<CallsInProgress>().count;
  ++count;
  if (is_exiting()) {
    --count;
    throw Fault(Fault::Kind::exiting, "the process is exiting");
  }
}

DriverCall::~DriverCall() { --per_process<CallsInProgress>().count; }

Context::Context(CUcontext handle) : handle_(handle) {
  check(driver().cuCtxGetId(handle, &number_), "asking about the device's context");
}

// Asking costs a third of a small call. Once in each tick of the coarse clock is enough: a tick is
// at most 10 ms, and a reset takes several times that.
bool Context::was_reset() const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const int64_t tick = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  if (tick == last_seen_alive_.load(std::memory_order_relaxed)) return false;
  const DriverCall call;
  unsigned long long number = 0;
  const CUresult result = driver().cuCtxGetId(handle_, &number);
  const bool reset = result == CUDA_SUCCESS ? number != number_
                                            : result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
                                                  result == CUDA_ERROR_INVALID_CONTEXT;
  if (!reset) last_seen_alive_.store(tick, std::memory_order_relaxed);
  return reset;
}

ContextScope::ContextScope(const Context& context)
    : ContextScope(context.was_reset() ? throw reset_fault() : context.handle()) {}

ContextScope::ContextScope(CUcontext context) : driver_(driver()), outer_(entered) {
  if (context == outer_) return;
  check(driver_.cuCtxPushCurrent(context), "entering the device's context");
  driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
  entered = context;
}

ContextScope::~ContextScope() {
  if (std::exchange(entered, outer_) == outer_) return;
  driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
  CUcontext left = nullptr;
  driver_.cuCtxPopCurrent(&left);
}

bool is_capturing(const ContextScope& cuda, CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = cuda->cuStreamIsCapturing(stream, &capture);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
      capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
    throw capture_refusal();
  }
  if (result != CUDA_ERROR_INVALID_HANDLE) check(result, "asking about the stream");
  return capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

}  // namespace gpucrypt::device::cuda
