// Checks the items of a batch, and that it will not write over its own buffers. Ascending fields
// cost nothing more if their address ranges are apart, and one pass if they take turns. Others are
// sorted.
#pragma once

#include <functional>

#include "src/crypto/batch/field.h"

namespace gpucrypt {

// Locates the fields a stretch of items at a time, each after `check_sizes(first, end)` if there is
// one. The first field is the input, which is measured, and any second one is the output. Throws if
// a written buffer overlaps the `array` of items, or any other buffer but an input that is exactly
// its output.
void check_items(std::span<BatchField> fields, const Input& array,
                 const std::function<void(size_t, size_t)>& check_sizes = {});

// For what a batch writes as one buffer, such as its digests, which is named `what`. Throws if that
// overlaps the array or a buffer of the fields.
void check_results(std::span<const BatchField> fields, const Input& array, const Input& results,
                   const char* what);

template <class Item>
Input array_of(std::span<const Item> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

}  // namespace gpucrypt
