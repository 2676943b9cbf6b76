// Pins nothing, and leaves staging to the driver: the method that always works.
#include "src/transfer/methods/method.h"

namespace gpucrypt::transfer {
namespace {

class Pageable final : public Method {
 public:
  const char* name() const override { return "pageable"; }
  Place slot_place() const override { return Place::ordinary; }
  Path slot_path() const override { return Path::copied_slot; }

  Path way_in(const MemoryKinds& /*buffer*/, size_t size) const override {
    return size < worth_a_copy ? Path::copied_slot : Path::plain_copy;
  }

  // Output waits in the slot until its chunk has succeeded, so that work in place can be redone.
  Path way_out(const MemoryKinds& buffer, size_t size) const override {
    return buffer.ordinary ? Path::copied_slot : way_in(buffer, size);
  }
};

constexpr Pageable method;

}  // namespace

const Method& pageable_method() { return method; }

}  // namespace gpucrypt::transfer
