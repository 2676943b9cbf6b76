// A graph on an emulated device, as a program captures and replays one.
#pragma once

#include "src/device/emulated/scheduler.h"

namespace gpucrypt::device::emulated {

class Graph {
 public:
  // Records what `enqueue` gives the stream, in place of running it.
  Graph(void* stream, const std::function<void()>& enqueue);

  void replay(void* stream) const;
  size_t size() const { return recording_->operations.size(); }

 private:
  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>();
};

}  // namespace gpucrypt::device::emulated
