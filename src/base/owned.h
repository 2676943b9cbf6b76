#pragma once

#include <memory>

namespace gpucrypt {

// An object of a C library, with the function that frees it.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

}  // namespace gpucrypt
