// Copy engines move pinned memory to and from GPU memory while other chunks' kernels run.
#include "src/transfer/methods/method.h"

namespace gpucrypt::transfer {
namespace {

class Pinned final : public Method {
 public:
  const char* name() const override { return "pinned"; }
  Place slot_place() const override { return Place::pinned; }
  Path slot_path() const override { return Path::copied_slot; }

  Path way_in(const MemoryKinds& buffer, size_t size) const override {
    return buffer.ordinary || size < worth_a_copy ? Path::copied_slot : Path::plain_copy;
  }
};

constexpr Pinned method;

}  // namespace

const Method& pinned_method() { return method; }

}  // namespace gpucrypt::transfer
