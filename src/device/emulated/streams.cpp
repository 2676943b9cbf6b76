#include "src/device/emulated/streams.h"

#include "src/base/error.h"
#include "src/base/process.h"
#include "src/device/inspector.h"

namespace gpucrypt::device::emulated {

std::shared_ptr<Queue> Streams::make(int device, std::optional<unsigned> reorder_seed) {
  auto queue = std::make_shared<Queue>(device, reorder_seed);
  const std::lock_guard lock(lock_);
  std::erase_if(made_, [](const auto& entry) { return entry.second.expired(); });
  made_[queue.get()] = queue;
  return queue;
}

void Streams::open_default(int device, std::optional<unsigned> reorder_seed) {
  const std::lock_guard lock(lock_);
  auto& queue = defaults_[device];
  if (queue == nullptr) queue = std::make_shared<Queue>(device, reorder_seed);
  per_process<Scheduler>().set_reorder_seed(queue, reorder_seed);
}

std::vector<std::shared_ptr<Queue>> Streams::find(void* handle, int device) {
  const std::lock_guard lock(lock_);
  std::vector<std::shared_ptr<Queue>> found;
  if (is_default_stream(handle)) {
    for (const auto& [index, queue] : defaults_) {
      if (device < 0 || index == device) found.push_back(queue);
    }
  } else if (found.emplace_back(made_[handle].lock()) == nullptr) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the stream is not one of this device's");
  }
  return found;
}

}  // namespace gpucrypt::device::emulated
