#include "src/device/emulated/graph.h"

#include "src/base/process.h"
#include "src/device/emulated/streams.h"

namespace gpucrypt::device::emulated {

Graph::Graph(void* stream, const std::function<void()>& enqueue) {
  const auto queue = per_process<Streams>().find(stream, -1).front();
  queue->recording = recording_;
  enqueue();
  queue->recording = nullptr;
}

void Graph::replay(void* stream) const {
  const auto queue = per_process<Streams>().find(stream, -1).front();
  auto& scheduler = per_process<Scheduler>();
  for (const Operation& operation : recording_->operations) scheduler.enqueue(queue, operation);
  // What the graph owns lasts until the replay is done.
  scheduler.enqueue(queue, {[recording = recording_] {}});
}

}  // namespace gpucrypt::device::emulated
