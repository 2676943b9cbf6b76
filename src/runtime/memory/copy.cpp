#include "src/runtime/memory/copy.h"

#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {
namespace {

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
