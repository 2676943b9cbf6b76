// One chunk of a payload, and where each lies.
#pragma once

#include <gpucrypt_age.h>

#include "src/age/format/primitives.h"
#include "src/algorithms/algorithm.h"

namespace gpucrypt::age {

constexpr size_t chunk_size = GPUCRYPT_AGE_CHUNK_SIZE;
constexpr size_t tag_size = GPUCRYPT_AGE_TAG_SIZE;
constexpr size_t sealed_chunk_size = GPUCRYPT_AGE_SEALED_CHUNK_SIZE;

const Algorithm& chunk_aead();

Nonce nonce_of(uint64_t number, bool last);

// Consecutive chunks. Sealed, each is followed by its tag.
struct ChunkRun {
  uint64_t first;
  size_t size;  // of the plaintext: whole chunks, unless the run is the last
  bool last;    // whether it ends the file

  size_t count() const { return size == 0 ? 1 : (size - 1) / chunk_size + 1; }
  size_t sealed_size() const { return size + count() * tag_size; }
  size_t size_of(size_t index) const { return std::min(chunk_size, size - index * chunk_size); }
  Nonce nonce(size_t index) const { return nonce_of(first + index, last && index + 1 == count()); }

  // Up to `most` chunks, from the one at `index` on.
  ChunkRun part(size_t index, size_t most) const {
    return {first + index, std::min(most * chunk_size, size - index * chunk_size),
            last && index + most >= count()};
  }
};

// What the size of a sealed payload says about it. Nothing of this is verified yet.
struct Layout {
  static constexpr uint64_t unknown = UINT64_MAX;

  // If the payload does not end at this size, only its whole chunks count.
  static Layout of(uint64_t sealed_size, bool ends);

  uint64_t chunks;
  uint64_t plain_size;
  uint64_t last;  // the number of the last chunk, which is `chunks` if that is too short to be one

  ChunkRun run(uint64_t first, size_t count) const {
    return {first, std::min<uint64_t>(count * chunk_size, plain_size - first * chunk_size),
            first + count - 1 == last};
  }
};

// Checks a sealed chunk in host memory without decrypting it, since its plaintext may be meant for
// GPU memory alone.
bool has_right_tag(const Key& key, const Nonce& nonce, ConstBytes sealed);

// `misplaced` says that the chunk is genuine, but that the file should not, or should, end with it.
[[noreturn]] void fail_for_chunk(uint64_t number, bool at_end, bool misplaced);
[[noreturn]] void fail_for_missing_chunk(uint64_t number);

}  // namespace gpucrypt::age
