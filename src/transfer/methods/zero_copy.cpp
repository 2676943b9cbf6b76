// Kernels read and write pinned memory over the bus, both ways at once and in a single launch.
#include "src/transfer/methods/method.h"

namespace gpucrypt::transfer {
namespace {

class ZeroCopy final : public Method {
 public:
  const char* name() const override { return "zero-copy"; }
  Place slot_place() const override { return Place::pinned; }
  Path slot_path() const override { return Path::mapped_slot; }

  Path way_in(const MemoryKinds& buffer, size_t /*size*/) const override {
    // A kernel would write misaligned memory in parts of cache lines, which the bus takes slowly.
    return buffer.ordinary || buffer.misaligned_pinned ? Path::mapped_slot : Path::direct;
  }
};

constexpr ZeroCopy method;

}  // namespace

const Method& zero_copy_method() { return method; }

}  // namespace gpucrypt::transfer
