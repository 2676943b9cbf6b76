// Checks the items of a batch, and that it will not write over its own buffers. Ascending columns
// cost nothing more if their hulls are apart, and one pass if they take turns. Others are sorted.
#pragma once

#include <functional>

#include "src/core/column.h"

namespace gpucrypt {

// Locates the columns a stretch of items at a time, each after `check_sizes(first, end)`. The first
// column is the input and the second the output. Throws if a written buffer overlaps the `array` of
// items, or any other buffer but an input that is exactly its output.
void check_items(std::span<Column> columns, const Input& array,
                 const std::function<void(size_t, size_t)>& check_sizes);

// Throws if a buffer of the column overlaps `other`, which is named `what`.
void keep_apart(const Column& column, const Input& other, const char* what);

template <class Item>
Input array_of(std::span<const Item> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

}  // namespace gpucrypt
