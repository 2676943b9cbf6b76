#include "src/device/stream.h"

#include <atomic>

namespace gpucrypt::device {
namespace {

std::atomic<TraceSink> trace_sink{nullptr};
std::atomic<unsigned> streams_made{0};

}  // namespace

void trace_streams(TraceSink sink) { trace_sink = sink; }

Stream::Stream(const Inspector& inspector) : inspector_(inspector), number_(++streams_made) {}

template <class... Arguments>
void Stream::trace(Format<Arguments...> format, const Arguments&... arguments) const {
  if (const TraceSink sink = trace_sink)
    sink(text("stream {}: {}", number_, text(format, arguments...)));
}

void Stream::copy(void* to, const void* from, size_t size) {
  trace("copy {} bytes", size);
  auto* target = static_cast<uint8_t*>(to);
  const auto* source = static_cast<const uint8_t*>(from);
  for (size_t done = 0, piece = 0; done < size; done += piece) {
    piece = inspector_.contiguous_size(source + done, size - done);
    piece = inspector_.contiguous_size(target + done, piece);
    do_copy(target + done, source + done, piece);
  }
}

void Stream::zero(void* memory, size_t size) {
  trace("zero {} bytes", size);
  auto* target = static_cast<uint8_t*>(memory);
  for (size_t done = 0, piece = 0; done < size; done += piece) {
    piece = inspector_.contiguous_size(target + done, size - done);
    do_zero(target + done, piece);
  }
}

void Stream::launch(const Launch& launch) {
  trace("launch {}, {} x {}", launch.kernel.name, launch.blocks, launch.kernel.threads);
  do_launch(launch);
}

void Stream::record(Event& event) {
  trace("record event");
  do_record(event);
}

void Stream::wait_for(const Event& event) {
  trace("wait for event");
  do_wait_for(event);
}

void Stream::synchronize() {
  trace("synchronize");
  do_synchronize();
}

}  // namespace gpucrypt::device
