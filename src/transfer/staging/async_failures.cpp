#include "src/transfer/staging/async_failures.h"

#include <map>

#include "src/base/process.h"
#include "src/device/inspector.h"

namespace gpucrypt::transfer {
namespace {

struct Failures {
  std::mutex lock;
  std::map<void*, std::string> by_stream;
};

}  // namespace

void keep_async_failure(void* stream, const std::string& cause) {
  auto& failures = per_process<Failures>();
  const std::lock_guard lock(failures.lock);
  failures.by_stream.emplace(device::reporting_stream(stream), cause);
}

std::string take_async_failure(void* stream) {
  auto& failures = per_process<Failures>();
  const std::lock_guard lock(failures.lock);
  const auto found = failures.by_stream.extract(device::reporting_stream(stream));
  return found.empty() ? "" : found.mapped();
}

}  // namespace gpucrypt::transfer
