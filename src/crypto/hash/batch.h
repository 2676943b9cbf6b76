// Whole messages in one call: one, or many.
#pragma once

#include "src/core/hash/recipe.h"
#include "src/core/hash/rows.h"

namespace gpucrypt {

// The digest's size has been checked.
void hash_message(const Algorithm& algorithm, const Input& in, const Output& digest,
                  const Order& order);

// Writes the recipe's output for each row, back to back.
void hash_batch(const Recipe& recipe, const Rows& rows, const Output& out, const Order& order);

}  // namespace gpucrypt
