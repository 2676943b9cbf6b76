#pragma once

#include <vector>

#include "src/base/owned.h"
#include "src/cli/io/memory_block.h"
#include "src/cli/workload/workload.h"

namespace gpucrypt::cli {

// A job's call on pages, with its key object, nonces and index.
class PageCall {
 public:
  // The nonces and the index go to `place`. Page i's nonce begins i bytes into `nonce_material`.
  PageCall(const Workload& work, const gpucrypt_pages& buffers, gpucrypt_place place,
           const uint8_t* key, const uint8_t* nonce_material);

  void run(const gpucrypt_order* order = nullptr) const;

  // Gives the input the tags that make it a valid ciphertext.
  void make_tags() const;

  // The row of the plaintext side that a page has.
  size_t row_of(size_t page) const { return index_.empty() ? page : index_[page]; }

 private:
  Workload work_;
  gpucrypt_pages pages_;
  Owned<gpucrypt_key> key_{nullptr, gpucrypt_key_free};
  std::vector<int32_t> index_;
  MemoryBlock placed_nonces_;
  MemoryBlock placed_index_;
};

}  // namespace gpucrypt::cli
