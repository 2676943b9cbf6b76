// A message in pieces whose state is ours, so that each piece may run on another route.
#pragma once

#include <memory>

#include "src/crypto/hash/source.h"
#include "src/device/buffer.h"

namespace gpucrypt {

// Orders are blocking ones.
class HashStream {
 public:
  virtual ~HashStream() = default;

  virtual std::unique_ptr<HashStream> clone() const = 0;
  virtual void update(Input in, const Order& order) = 0;

  // As update(), with the first `size` bytes of a source.
  virtual void update_from(const HashSource& source, uint64_t size) {
    read_in_pieces(source, 0, size, mib, [this](const uint8_t* piece, size_t length) {
      update({piece, length}, {});
    });
  }

  virtual void finish(uint8_t* digest, size_t size) = 0;

  // In place of finish(), for an extendable output: its next bytes.
  virtual void squeeze(uint8_t* out, size_t size) = 0;
};

}  // namespace gpucrypt
