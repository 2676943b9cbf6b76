// What follows from where a hash's messages and digests are.
#pragma once

#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {

// Digests are small beside their messages. In host memory they must not make a call a staged one,
// which would cut messages that are already in GPU memory into small tasks.
inline MemoryKinds hash_memory_kinds(MemoryKinds messages, const Output& digests) {
  if (!digests.on_host()) messages.add(digests);
  messages.misaligned_pinned = false;  // the kernels load aligned units from any address
  return messages;
}

// Whether digests may take room in a slot.
inline bool is_staged(const Output& digests, bool task_is_staged) {
  return digests.place == Place::ordinary || (digests.on_host() && task_is_staged);
}

// Hands `write` host memory that is, or then becomes, the digest. The order is a blocking one.
template <class Write>
void write_from_host(const Output& digest, const Order& order, Write write) {
  if (digest.on_host() && !order.follow) return write(digest.data);
  SecretBytes on_host(digest.size);
  write(on_host.data());
  copy_bytes({on_host.data(), on_host.size()}, digest, order);
}

}  // namespace gpucrypt
