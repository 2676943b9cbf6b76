// Errors that say which item of a batch is wrong.
#pragma once

#include "src/base/error.h"

namespace gpucrypt {

// Runs `check(i)` for items `first` up to `end` of a batch of `count`. An error gets the item's
// number, unless there is only one.
template <class Check>
void for_each_item(size_t first, size_t end, size_t count, Check&& check) {
  size_t i = first;
  try {
    for (; i < end; ++i) check(i);
  } catch (const Error& error) {
    if (count == 1) throw;
    fail(error.status(), "item {}: {}", i, error.what());
  }
}

}  // namespace gpucrypt
