// Resident memory for a launch that may run long after its call has returned.
#pragma once

#include "src/transfer/resident/resident_pool.h"

namespace gpucrypt::transfer {

struct StreamRecord;

// Lives from before one launch until after it. On a stream that is capturing, the graph owns what
// the launch uses.
class StreamUse {
 public:
  StreamUse(const std::shared_ptr<device::Device>& device, device::Stream& stream)
      : device_(device), stream_(stream) {}
  StreamUse(const StreamUse&) = delete;
  StreamUse& operator=(const StreamUse&) = delete;
  ~StreamUse();

  // Keeps the block from being wiped before the launch has run.
  void keep(const std::shared_ptr<ResidentBlock>& block);

  // Zeros, which the kernel must leave as zeros: the stream's next launch gets the same memory.
  void* workspace(size_t size);

  // Follows the launch.
  void launched();

 private:
  StreamRecord& record();

  const std::shared_ptr<device::Device>& device_;
  device::Stream& stream_;
  StreamRecord* record_ = nullptr;
};

}  // namespace gpucrypt::transfer
