#pragma once

#include "src/age/payload/chunk.h"
#include "src/crypto/pages/aead_pages.h"

namespace gpucrypt::age {

// The key to one file's chunks. It goes to a device at its first use there.
struct PayloadKey {
  explicit PayloadKey(const Key& key) : bytes(key), pages(chunk_aead(), key) {}

  Key bytes;
  AeadPages pages;
};

}  // namespace gpucrypt::age
