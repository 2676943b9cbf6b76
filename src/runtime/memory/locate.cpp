#include "src/runtime/memory/locate.h"

#include "src/runtime/devices/startup.h"

namespace gpucrypt {
namespace {

// Ordinary memory tells nothing of its extent, but no page of it is shared with another kind.
constexpr size_t page_size = 4 * kib;

// Runs `enqueue` on the caller's stream.
template <class Enqueue>
void on_stream(const Order& order, const MemoryKinds& data, Enqueue enqueue) {
  const auto devices = current_devices();
  transfer::Gpu& gpu = devices->gpu_following(order, data.gpu);
  try {
    const auto stream = gpu.device().borrow_stream(order.stream);
    enqueue(*stream);
    if (!order.async) stream->synchronize();
  } catch (const device::Fault& fault) {
    gpu.report(fault);
    throw;
  }
}

// A device's copy is undefined where its two ends overlap.
void move_through_host(const Input& from, const Output& to, const Order& order) {
  SecretBytes piece(std::min(from.size, mib));
  for (size_t done = 0; done < from.size; done += piece.size()) {
    const size_t size = std::min(piece.size(), from.size - done);
    const size_t offset = to.data < from.data ? done : from.size - done - size;
    copy_across(from.slice(offset, size), {piece.data(), size}, blocking(order));
    copy_across({piece.data(), size}, to.slice(offset, size), blocking(order));
  }
}

}  // namespace

Input Locator::ask(const uint8_t* first, size_t size, const char* what) {
  if (size == 0) return {first, 0};
  const uintptr_t address = address_of(first);
  if (first == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, what, " is null");
  if (size > PTRDIFF_MAX || address + size < address) {
    fail(GPUCRYPT_ERROR_ARGUMENT, what, " of ", size, " bytes passes the end of memory");
  }
  device::Location found = locate_address(first);
  if (found.place == Place::ordinary) {
    found.begin = first - address % page_size;
    found.size = page_size;
  }
  latest_ = oldest_++ % recent_.size();
  recent_[latest_] = found;
  const size_t offset = first - found.begin;
  if (offset + size <= found.size) return {first, size, found.place, found.device};
  if (found.place == Place::gpu) {
    fail(GPUCRYPT_ERROR_ARGUMENT, what, " of ", size,
         " bytes passes the end of its GPU allocation by ", offset + size - found.size);
  }
  // The CPU can stage what is only partly pinned.
  return {first, size};
}

template <class Byte>
Buffer<Byte> located(const Buffer<Byte>& buffer) {
  const Settings& current = settings();
  const bool may_be_used = current.policy == Policy::gpu || device_state() == DeviceState::ready;
  if (buffer.data == nullptr || current.gpu_pointers || !may_be_used || device_ban()) return buffer;
  return locate_buffer(buffer.data, buffer.size);
}

template Input located(const Input&);
template Output located(const Output&);

void wait_for_turn(const Order& order, const MemoryKinds& data) {
  if (!data.on_gpu() && !order.follow) return;
  const bool may_wait = !device_ban() && settings().device_kind != DeviceKind::none;
  // Streams do not write ordinary memory behind the host's back.
  if (!data.on_gpu() && !data.pinned && !may_wait) return;
  on_stream(blocking(order), data, [](device::Stream& /*stream*/) {});
}

void synchronize(void* stream) {
  if (stream == nullptr && !has_opened_a_device()) return;
  const auto devices = current_devices();
  if (stream != nullptr) {
    wait_for_turn({.follow = true, .stream = stream}, {.pinned = true});
  } else {
    for (const transfer::Gpu* gpu : devices->opened())
      wait_for_turn({}, {.gpu = gpu->properties().index});
  }
  devices->slots().collect_finished();
  if (const std::string cause = devices->slots().take_failure(); !cause.empty()) {
    fail(GPUCRYPT_ERROR_DEVICE, "an asynchronous call failed: ", cause);
  }
}

void copy_across(const Input& from, const Output& to, const Order& order) {
  const MemoryKinds data = MemoryKinds().add(from).add(to);
  if (!data.on_gpu() && !order.async) {
    wait_for_turn(order, data);
    std::memmove(to.data, from.data, from.size);
  } else if (overlap(from, to)) {
    move_through_host(from, to, order);
  } else {
    on_stream(data.ordinary ? blocking(order) : order, data,
              [&](device::Stream& stream) { stream.copy(to.data, from.data, from.size); });
  }
}

void clear_bytes(const Output& to, const Order& order) {
  if (to.size == 0) return;
  if (to.on_host()) {
    wait_for_turn(order, {});
    return wipe(to.data, to.size);
  }
  on_stream(blocking(order), MemoryKinds().add(to),
            [&](device::Stream& stream) { stream.zero(to.data, to.size); });
}

SecretBytes fetch_bytes(const Input& from, const Order& order) {
  SecretBytes bytes(from.size);
  copy_bytes(from, {bytes.data(), bytes.size()}, from.on_host() ? Order{} : blocking(order));
  return bytes;
}

bool fetch_in_pieces(const Input& from, const Order& order,
                     const std::function<bool(size_t, const Output&)>& use) {
  SecretBytes room(std::min(from.size, mib));
  for (size_t done = 0; done < from.size; done += room.size()) {
    const Output piece = {room.data(), std::min(room.size(), from.size - done)};
    copy_bytes(from.slice(done, piece.size), piece, blocking(order));
    if (!use(done, piece)) return false;
  }
  return true;
}

}  // namespace gpucrypt
