// Streams beside a slot's own, for kernels that do not depend on each other.
#pragma once

#include <array>

#include "src/transfer/staging/slot.h"

namespace gpucrypt {

// Their work comes after what the slot's stream has so far, and before what it gets after join().
// It must need no upload from the slot.
class SideStreams {
 public:
  explicit SideStreams(transfer::Slot& slot);
  SideStreams(const SideStreams&) = delete;
  SideStreams& operator=(const SideStreams&) = delete;

  // Without a join(), as after a fault, this waits for the streams.
  ~SideStreams();

  // The next launches, for this many bytes, go to the stream that has had the fewest.
  void choose(size_t bytes);

  template <class Params>
  void launch(const kernels::Kernel& kernel, unsigned blocks, const Params& params) {
    chosen_ == 0 ? slot_.launch(kernel, blocks, params) : launch_beside(kernel, blocks, &params);
  }

  void join();

 private:
  static constexpr size_t count = 3;
  struct Set;
  class Pool;

  void launch_beside(const kernels::Kernel& kernel, unsigned blocks, const void* params);

  transfer::Slot& slot_;
  Set& set_;
  std::array<size_t, 1 + count> bytes_{};  // the first is for the slot's own stream
  size_t chosen_ = 0;
  size_t in_use_ = 0;  // of the side streams
};

}  // namespace gpucrypt
