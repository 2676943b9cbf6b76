#pragma once

#include "src/base/bytes.h"
#include "src/crypto/cipher/key.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt {

inline constexpr size_t shortest_xts_unit = 16;
inline constexpr size_t longest_xts_unit = 16 * mib;

// Throws unless XTS takes a data unit of this size.
void check_xts_unit(size_t size);

// The first unit's IV is `first`, and each later one adds 1 to its low 64 bits.
void run_xts(Route& route, const CipherKey& key, const Iv& first, size_t sector_size,
             const Input& in, const Output& out);

}  // namespace gpucrypt
