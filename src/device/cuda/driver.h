// NVIDIA's driver, loaded on demand. Without the CUDA runtime library the plugin costs nothing to
// load, shares no state with the host's runtime, and has no teardown of its own.
#pragma once

#include <cuda.h>

#include "src/base/process.h"
#include "src/device/stream.h"

// clang-format off
#define GPUCRYPT_DRIVER_FUNCTIONS(X)                                                              \
  X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)             \
  X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent) X(cuCtxPopCurrent)      \
  X(cuCtxGetDevice) X(cuThreadExchangeStreamCaptureMode) X(cuPointerGetAttributes) X(cuMemAlloc)  \
  X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemcpyAsync) X(cuMemsetD8Async)             \
  X(cuModuleLoadData) X(cuModuleGetFunction) X(cuFuncSetAttribute) X(cuLaunchKernel)              \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamWaitEvent)                \
  X(cuStreamIsCapturing) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)      \
  X(cuEventSynchronize) X(cuCtxGetId) X(cuCtxGetCurrent)

// Those that gpucrypt can do without. One that the driver lacks gives CUDA_ERROR_NOT_SUPPORTED.
#define GPUCRYPT_OPTIONAL_DRIVER_FUNCTIONS(X)                                                     \
  X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRelease) X(cuStreamGetId)                     \
  X(cuUserObjectCreate) X(cuUserObjectRelease) X(cuGraphRetainUserObject)
// clang-format on

namespace gpucrypt::device::cuda {

struct Driver {
  // NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming)
#define GPUCRYPT_DECLARE(name) decltype(&::name) name;
  GPUCRYPT_DRIVER_FUNCTIONS(GPUCRYPT_DECLARE)
  GPUCRYPT_OPTIONAL_DRIVER_FUNCTIONS(GPUCRYPT_DECLARE)
#undef GPUCRYPT_DECLARE
  // NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)

  // Later headers rename these three to versions that CUDA 12.0's driver lacks.
  CUresult (*event_elapsed_time)(float*, CUevent, CUevent);
  CUresult (*stream_get_context)(CUstream, CUcontext*);
  CUresult (*stream_capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                  const CUgraphNode**, size_t*);

  // Optional, and unknown to the headers of CUDA before 12.4.
  CUresult (*module_function_count)(unsigned*, CUmodule);
  CUresult (*module_functions)(CUfunction*, unsigned, CUmodule);
  CUresult (*load_function)(CUfunction);
};

// Loads the driver if need be. Throws Error(GPUCRYPT_ERROR_NO_DEVICE) if there is none.
const Driver& driver();

// The driver, if the process has loaded it; otherwise null.
const Driver* driver_if_loaded();

std::string describe(CUresult result);

// Throws a Fault that starts with `action` unless `result` is success.
void check(CUresult result, const char* action);

// Makes exit() wait for driver calls in progress, and refuses later ones. Handlers run last-in
// first-out, so call this again after anything that lets the driver register its own.
void stop_calls_at_exit();

// Holds off the driver's teardown while it lives. Throws if that has begun.
class DriverCall {
 public:
  DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall();

 private:
  NoCancellation uncancelled_;
};

// A reset gives the same handle to a new context, so that only its number tells them apart.
class Context {
 public:
  explicit Context(CUcontext handle);

  CUcontext handle() const { return handle_; }

  bool was_reset() const;

 private:
  CUcontext handle_;
  unsigned long long number_ = 0;
  mutable std::atomic<int64_t> last_seen_alive_{-1};
};

// Makes a context current for some calls, and then restores the host's: possibly none. Meanwhile
// this thread's calls cannot break a graph capture elsewhere in the process.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  explicit ContextScope(const Context& context);  // throws after a reset
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  const Driver* operator->() const { return &driver_; }

 private:
  DriverCall call_;
  const Driver& driver_;
  CUcontext outer_;
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// Whether work on the stream would end up in a graph. Throws if it would break the capture of one.
bool is_capturing(const ContextScope& cuda, CUstream stream);

}  // namespace gpucrypt::device::cuda
