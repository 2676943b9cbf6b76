// The emulated devices as the program that uses them sees them.
#include "src/base/process.h"
#include "src/device/emulated/backend.h"
#include "src/device/emulated/heap.h"
#include "src/device/emulated/streams.h"

namespace gpucrypt::device::emulated {
namespace {

thread_local int device_of_thread = -1;

void wait_for(void* handle, int device) {
  auto& scheduler = per_process<Scheduler>();
  for (const auto& queue : per_process<Streams>().find(handle, device)) {
    if (queue->recording != nullptr) throw capture_refusal();
    scheduler.wait(scheduler.enqueue(queue, {}));
  }
}

class EmulatedInspector final : public Inspector {
 public:
  Location locate(const void* address) const override {
    return per_process<Heap>().locate(address);
  }
  int current_device() const override { return device_of_thread; }

  int device_of_stream(void* handle) const override {
    if (is_default_stream(handle)) return device_of_thread;
    return per_process<Streams>().find(handle, -1).front()->device;
  }

  void wait_for_stream(void* handle) const override { wait_for(handle, device_of_thread); }
  void wait_for_default_streams() const override { wait_for(nullptr, -1); }
};

}  // namespace

const Inspector& inspector() {
  static constexpr EmulatedInspector instance;
  return instance;
}

void set_current_device(int device) { device_of_thread = device; }

Remapping::Remapping(std::vector<Location> pieces) : pieces_(std::move(pieces)) {
  for (const Location& piece : pieces_) per_process<Heap>().map(piece);
}

Remapping::~Remapping() {
  for (const Location& piece : pieces_) per_process<Heap>().unmap(piece);
}

}  // namespace gpucrypt::device::emulated
