// From pieces of plaintext in any memory to a payload's sink.
#pragma once

#include <deque>
#include <mutex>

#include "src/age/io/sink.h"
#include "src/age/payload/payload_key.h"
#include "src/device/buffer.h"

namespace gpucrypt::age {

// Room for ciphertext, kept from call to call: fresh memory costs more than the cipher.
class SpareBuffers {
 public:
  std::vector<uint8_t> take(size_t size);
  void give_back(std::vector<uint8_t> buffer);

 private:
  std::mutex lock_;
  std::vector<std::vector<uint8_t>> idle_;
};

struct Sealing {
  const PayloadKey& key;
  const Sink& sink;
  SpareBuffers& buffers;
  // Whether the CPU opens each chunk and compares it with the plaintext, before the sink gets it.
  bool verifies;
};

// Takes the run's plaintext from the front of `pieces`, none of which is empty. The sink gets the
// sealed chunks in order, while later ones are being sealed. Blocks.
void seal_pieces(const Sealing& sealing, const ChunkRun& run, std::deque<Input>& pieces,
                 const Order& order);

}  // namespace gpucrypt::age
