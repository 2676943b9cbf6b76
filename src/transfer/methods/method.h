// A transfer method decides how host memory gets to a kernel and back.
#pragma once

#include "src/device/buffer.h"

namespace gpucrypt::transfer {

enum class Path {
  direct,       // the kernel uses the caller's memory
  mapped_slot,  // the CPU copies it into a slot, which the kernel uses
  copied_slot,  // the CPU copies it into a slot, and a copy engine from there to GPU memory
  plain_copy,   // a copy engine takes it straight to GPU memory
};

class Method {
 public:
  virtual const char* name() const = 0;

  // Where a slot's host side is, and how a kernel reaches it.
  virtual Place slot_place() const = 0;
  virtual Path slot_path() const = 0;

  virtual Path way_in(const MemoryKinds& buffer, size_t size) const = 0;
  virtual Path way_out(const MemoryKinds& buffer, size_t size) const {
    return way_in(buffer, size);
  }

  // Whether kernels use all of a blocking call's buffers as they are.
  virtual bool is_direct(const MemoryKinds& buffers, size_t payload, size_t /*messages*/) const {
    return way_in(buffers, payload) == Path::direct;
  }

 protected:
  ~Method() = default;

  // Smaller buffers are gathered in a slot, and copied together.
  static constexpr size_t worth_a_copy = 4096;
};

const Method& zero_copy_method();
const Method& pinned_method();
const Method& pageable_method();

}  // namespace gpucrypt::transfer
