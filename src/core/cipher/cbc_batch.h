#pragma once

#include "src/core/cipher/key.h"

namespace gpucrypt {

struct CbcItem {
  Iv iv;
  Input in;
  Output out;
};

// Encrypts many messages of whole blocks, side by side.
void encrypt_cbc_batch(const CipherKey& key, std::span<const CbcItem> items, const Order& order);

}  // namespace gpucrypt
