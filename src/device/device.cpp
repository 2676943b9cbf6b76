#include "src/device/device.h"

namespace gpucrypt::device {

void EventReturner::operator()(Event* event) const noexcept {
  std::unique_ptr<Event> owned(event);
  attempt([&] {
    const std::lock_guard lock(device->events_lock_);
    device->idle_events_[kind].push_back(std::move(owned));
  });
}

std::unique_ptr<Stream> Device::borrow_stream(void* handle, Capture capture) {
  std::unique_ptr<Stream> stream = wrap_stream(handle);
  if (capture == Capture::refused && stream->is_capturing()) throw capture_refusal();
  return stream;
}

PooledEvent Device::take_event(EventKind kind) {
  std::unique_ptr<Event> event;
  {
    const std::lock_guard lock(events_lock_);
    if (auto& idle = idle_events_[kind]; !idle.empty()) {
      event = std::move(idle.back());
      idle.pop_back();
    }
  }
  if (event == nullptr) event = make_event(kind);
  return {event.release(), EventReturner{this, kind}};
}

const void* Device::constants(const kernels::ConstantTable& table, Stream& user) {
  const std::lock_guard lock(uploads_lock_);
  auto found = uploads_.find(table.data);
  if (found == uploads_.end()) {
    // On a stream of its own, so that it cannot queue behind some caller's long kernel.
    if (upload_stream_ == nullptr) upload_stream_ = make_stream();
    Upload upload{GpuMemory<uint8_t>(*this, table.size), take_event(EventKind::plain)};
    upload_stream_->copy(upload.memory.data(), table.data, table.size);
    upload_stream_->record(*upload.pending);
    found = uploads_.emplace(table.data, std::move(upload)).first;
  } else if (found->second.pending != nullptr && found->second.pending->is_done()) {
    found->second.pending.reset();
  }
  if (found->second.pending != nullptr) user.wait_for(*found->second.pending);
  return found->second.memory.data();
}

const kernels::Kernel& Device::variant_of(const kernels::Kernel& kernel) const {
  for (const kernels::Kernel* variant = &kernel; variant != nullptr; variant = variant->fallback) {
    if (variant->shared_bytes <= properties_.shared_memory) return *variant;
  }
  throw Fault(Fault::Kind::broken, text("{} needs more than the device's {} of shared memory",
                                        kernel.name, size_text(properties_.shared_memory)));
}

void Device::drop_resources() noexcept {
  uploads_.clear();
  upload_stream_.reset();
  idle_events_.clear();
}

void* allocate(Device& device, Place place, size_t size) { return device.allocate(place, size); }

void Releaser::operator()(void* memory) const noexcept { device->release(place, memory); }

}  // namespace gpucrypt::device
