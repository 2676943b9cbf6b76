// Checks the items of a batch, and that it will not write over its own buffers. Ascending fields
// cost nothing more if their address ranges are apart, and one pass if they take turns. Others are
// sorted.
#pragma once

#include <functional>

#include "src/crypto/batch/field.h"

namespace gpucrypt {

// Locates the fields a stretch of items at a time, each after `check_sizes(first, end)`. The first
// field is the input and the second the output. Throws if a written buffer overlaps the `array` of
// items, or any other buffer but an input that is exactly its output.
void check_items(std::span<BatchField> fields, const Input& array,
                 const std::function<void(size_t, size_t)>& check_sizes);

// Throws if a buffer of the field overlaps `other`, which is named `what`.
void keep_apart(const BatchField& field, const Input& other, const char* what);

template <class Item>
Input array_of(std::span<const Item> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

}  // namespace gpucrypt
