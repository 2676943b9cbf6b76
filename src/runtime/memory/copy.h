// Copies between ordinary, pinned and GPU memory.
#pragma once

#include <cstring>
#include <functional>

#include "src/base/secret.h"
#include "src/device/buffer.h"

namespace gpucrypt {

// Copies between any places; the buffers may overlap. Blocks unless the order is asynchronous.
void copy_across(const Input& from, const Output& to, const Order& order);

inline void copy_bytes(const Input& from, const Output& to, const Order& order = {}) {
  if (from.size == 0) return;
  if (from.on_host() && to.on_host() && !order.follow) {
    std::memmove(to.data, from.data, from.size);
  } else {
    copy_across(from, to, order);
  }
}

// Writes zeros in any place, and blocks.
void clear_bytes(const Output& to, const Order& order);

// A host copy of something small, such as a key, from wherever it is.
SecretBytes fetch_bytes(const Input& from, const Order& order = {});

// Hands `use(offset, piece)` a host copy of each piece of something of any size. It may change the
// piece, and returns whether to go on. Blocks, and returns whether all were used.
bool fetch_in_pieces(const Input& from, const Order& order,
                     const std::function<bool(size_t, const Output&)>& use);

}  // namespace gpucrypt
