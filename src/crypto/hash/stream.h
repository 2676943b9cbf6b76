// A message in pieces whose state is ours, so that each piece may run on another route.
#pragma once

#include <memory>

#include "src/device/buffer.h"

namespace gpucrypt {

// Orders are blocking ones.
class HashStream {
 public:
  virtual ~HashStream() = default;

  virtual std::unique_ptr<HashStream> clone() const = 0;
  virtual void update(Input in, const Order& order) = 0;
  virtual void finish(uint8_t* digest, size_t size) = 0;

  // In place of finish(), for an extendable output: its next bytes.
  virtual void squeeze(uint8_t* out, size_t size) = 0;
};

}  // namespace gpucrypt
