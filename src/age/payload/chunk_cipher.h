// Sealing or opening one run of chunks: on this thread, or in a slot.
#pragma once

#include "src/age/payload/payload_key.h"
#include "src/crypto/aead/openssl_aead.h"
#include "src/transfer/work.h"

namespace gpucrypt::age {

// Returns whether the chunk's tag is right, and otherwise leaves zeros.
bool open_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* sealed, uint8_t* plain);
void seal_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* plain, uint8_t* sealed);

// All addresses are the device's, and the run is not empty. With `verdicts` this opens: a chunk
// gets 1, or 0 and zeros. It takes a Nonce for each chunk from the slot.
void enqueue_chunks(transfer::Slot& slot, const PayloadKey& key, const ChunkRun& run,
                    const uint8_t* in, uint8_t* out, uint8_t* verdicts);

// Work whose tasks call enqueue_chunks().
class ChunkWork : public transfer::Work {
 public:
  const kernels::Kernel& kernel() const final;
  std::vector<uint8_t> known_answer(const Runner& run) const final;
};

}  // namespace gpucrypt::age
