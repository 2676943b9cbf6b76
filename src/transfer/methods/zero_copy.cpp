// Kernels read and write pinned memory over the bus, both ways at once and in a single launch.
#include "src/base/bytes.h"
#include "src/transfer/methods/method.h"

namespace gpucrypt::transfer {
namespace {

class ZeroCopy final : public Method {
 public:
  const char* name() const override { return "zero-copy"; }
  Place slot_place() const override { return Place::pinned; }
  Path slot_path() const override { return Path::mapped_slot; }

  // A kernel writes misaligned memory in parts of cache lines, which costs a fifth of the bus's
  // rate. Copy engines do better, but only a long call repays their delay.
  Path way_in(const MemoryKinds& buffer, size_t size) const override {
    if (buffer.ordinary) return Path::mapped_slot;
    if (!buffer.misaligned_pinned) return Path::direct;
    return size < 256 * kib ? Path::mapped_slot : Path::plain_copy;
  }

  bool is_direct(const MemoryKinds& buffers, size_t payload, size_t messages) const override {
    if (buffers.ordinary || !buffers.misaligned_pinned) return !buffers.ordinary;
    // A message's ends are written a byte at a time, so short ones are quicker staged.
    return payload < 32 * mib && payload >= messages * 4 * kib;
  }
};

constexpr ZeroCopy method;

}  // namespace

const Method& zero_copy_method() { return method; }

}  // namespace gpucrypt::transfer
