#include "src/transfer/resident/index_flags.h"

#include <algorithm>

#include "src/transfer/resident/per_device.h"

namespace gpucrypt::transfer {
namespace {

// Streams beyond these share the first flag with the graphs.
constexpr size_t flag_count = 4096;

class IndexFlags {
 public:
  explicit IndexFlags(const std::shared_ptr<device::Device>& device) : flags_(*device, flag_count) {
    std::fill_n(flags_.data(), flag_count, 0);
  }

  uint32_t* shared() const { return flags_.data(); }

  uint32_t* of(void* stream) {
    const std::lock_guard lock(lock_);
    if (const auto found = by_stream_.find(stream); found != by_stream_.end()) return found->second;
    const size_t next = by_stream_.size() + 1;
    return next < flag_count ? by_stream_[stream] = flags_.data() + next : shared();
  }

  bool take(void* stream) {
    const auto take_from = [](uint32_t* flag) { return std::atomic_ref(*flag).exchange(0) != 0; };
    const std::lock_guard lock(lock_);
    const auto found = by_stream_.find(stream);
    const bool own = found != by_stream_.end() && take_from(found->second);
    return take_from(shared()) || own;
  }

 private:
  device::PinnedMemory<uint32_t> flags_;
  std::mutex lock_;
  std::map<void*, uint32_t*> by_stream_;
};

}  // namespace

uint32_t* bad_index_flag(const std::shared_ptr<device::Device>& device, void* stream,
                         bool captured) {
  auto& flags = per_device<IndexFlags>(device);
  return captured ? flags.shared() : flags.of(device::reporting_stream(stream));
}

bool take_bad_index_flag(void* stream) {
  auto& made = per_process<PerDevice<IndexFlags>>();
  const std::lock_guard lock(made.lock);
  bool found = false;
  for (auto& [device, flags] : made.all) {
    if (!device->was_reset()) found |= flags.take(device::reporting_stream(stream));
  }
  return found;
}

}  // namespace gpucrypt::transfer
