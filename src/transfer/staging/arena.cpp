#include "src/transfer/staging/arena.h"

#include "src/base/bytes.h"
#include "src/base/process.h"
#include "src/base/secret.h"

namespace gpucrypt::transfer {
namespace {

ArenaTotals& totals() { return per_process<ArenaTotals>(); }

}  // namespace

const ArenaTotals& arena_totals() { return totals(); }

Arena::~Arena() {
  if (host_side() != nullptr) totals().host_bytes -= capacity_;
}

Arena::Piece Arena::take(End end, size_t size, size_t skip) {
  // Whole bus transactions matter for bulk data; for the rest, only the kernels' wide accesses.
  const size_t alignment = size < 4096 ? 16 : 256;
  skip %= alignment;
  size_t& used = end == End::bottom ? taken_.bottom : taken_.top;
  const size_t start = round_up(used, alignment);
  const size_t length = round_up(skip + size, alignment);
  if (taken_.bottom + taken_.top - used + start + length > capacity_) {
    fail(GPUCRYPT_ERROR_INTERNAL, "a task needs more of a slot than it asked for");
  }
  used = start + length;
  return {(end == End::bottom ? start : capacity_ - used) + skip, size, end};
}

void Arena::cover(Extent& extent, const Piece& piece) const {
  if (piece.end == End::bottom) {
    extent.bottom = std::max(extent.bottom, piece.offset + piece.size);
  } else {
    extent.top = std::max(extent.top, capacity_ - piece.offset);
  }
}

uint8_t* Arena::on_host_in_the_open(const Piece& piece) {
  if (host_side() == nullptr) {
    ++totals().allocations;
    if (host_place_ == Place::pinned) {
      pinned_ = {device_, capacity_};
    } else {
      ordinary_ = std::make_unique<uint8_t[]>(capacity_);
    }
    totals().host_bytes += capacity_;
  }
  return host_side() + piece.offset;
}

uint8_t* Arena::on_host(const Piece& piece) {
  uint8_t* address = on_host_in_the_open(piece);
  cover(host_dirty_, piece);
  return address;
}

uint8_t* Arena::on_gpu_in_the_open(const Piece& piece) {
  if (gpu_.data() == nullptr) {
    ++totals().allocations;
    gpu_ = {device_, capacity_};
  }
  return gpu_.data() + piece.offset;
}

uint8_t* Arena::on_gpu(const Piece& piece) {
  uint8_t* address = on_gpu_in_the_open(piece);
  cover(gpu_dirty_, piece);
  return address;
}

template <class Clear>
void Arena::clear(Extent& extent, uint8_t* side, Clear clear_range) const {
  if (extent.bottom != 0) clear_range(side, extent.bottom);
  if (extent.top != 0) clear_range(side + capacity_ - extent.top, extent.top);
  extent = {};
}

void Arena::wipe_host() {
  if (host_place_ == Place::pinned && device_.was_reset()) return;
  clear(host_dirty_, host_side(), wipe);
}

void Arena::enqueue_gpu_wipe(device::Stream& stream) {
  clear(gpu_dirty_, gpu_.data(), [&](uint8_t* first, size_t size) { stream.zero(first, size); });
}

void Arena::enqueue_pinned_wipe(device::Stream& stream) {
  if (host_place_ != Place::pinned) return;
  // The host wipes it again later, in case the device fails first.
  Extent dirty = host_dirty_;
  clear(dirty, pinned_.data(), [&](uint8_t* first, size_t size) { stream.zero(first, size); });
}

}  // namespace gpucrypt::transfer
