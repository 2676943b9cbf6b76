// The top of a BLAKE3 tree, built from its tiles in order.
#pragma once

#include <bit>

#include "kernels/hashes/blake3.h"
#include "src/base/secret.h"

namespace gpucrypt {

class Blake3Stack {
 public:
  explicit Blake3Stack(const kernels::Blake3Mode& mode = kernels::blake3_plain) : mode_(mode) {}

  const kernels::Blake3Mode& mode() const { return mode_; }
  uint64_t tiles() const { return tiles_; }

  // Subtrees are joined only once another tile follows them: the last join is done differently.
  void push(const kernels::Blake3Chain& tile) {
    join_down_to(std::popcount(tiles_));
    subtrees_.push_back(tile);
    ++tiles_;
  }

  // After two tiles or more.
  void finish(uint8_t* digest, size_t size) {
    join_down_to(2);
    kernels::blake3_join_as_root(mode_, subtrees_[0], subtrees_[1], digest, size);
  }

  // The same, for output that is read in pieces.
  kernels::Blake3Root root() {
    join_down_to(2);
    return kernels::blake3_root_of(mode_, subtrees_[0], subtrees_[1]);
  }

 private:
  void join_down_to(size_t count) {
    for (; subtrees_.size() > count; subtrees_.pop_back()) {
      kernels::Blake3Chain& left = subtrees_[subtrees_.size() - 2];
      left = kernels::blake3_join(mode_, left, subtrees_.back());
    }
  }

  Secret<kernels::Blake3Mode> mode_;
  SecretVector<kernels::Blake3Chain> subtrees_;
  uint64_t tiles_ = 0;
};

}  // namespace gpucrypt
