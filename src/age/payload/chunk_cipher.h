// Sealing or opening one run of chunks: on this thread, or in a slot.
#pragma once

#include "src/age/payload/chunk.h"
#include "src/crypto/aead/openssl_aead.h"
#include "src/transfer/work.h"

namespace gpucrypt::age {

// Returns whether the chunk's tag is right, and otherwise leaves zeros.
bool open_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* sealed, uint8_t* plain);
void seal_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* plain, uint8_t* sealed);

// The key as enqueue_chunks() takes it. Staged before ciphertext, it spares that from being wiped.
const uint8_t* stage_key(transfer::Slot& slot, const Key& key);

// All addresses are the device's. With `verdicts` this opens: a chunk gets 1, or 0 and zeros.
void enqueue_chunks(transfer::Slot& slot, const uint8_t* key, const ChunkRun& run,
                    const uint8_t* in, uint8_t* out, uint8_t* verdicts);

// What those two take from a slot.
size_t slot_bytes_for_chunks(size_t count);

// Work whose tasks call enqueue_chunks().
class ChunkWork : public transfer::Work {
 public:
  const kernels::Kernel& kernel() const final;
  std::vector<uint8_t> known_answer(const Runner& run) const final;
};

}  // namespace gpucrypt::age
