// From pieces of plaintext in any memory to a payload's sink.
#pragma once

#include <deque>

#include "src/age/payload/ordered_sink.h"
#include "src/age/payload/payload_key.h"
#include "src/device/buffer.h"

namespace gpucrypt::age {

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
