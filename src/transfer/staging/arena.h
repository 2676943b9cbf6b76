// A slot's memory: a host side and a GPU side with the same offsets, each allocated at first use.
// What goes to the device is handed out from the bottom, and what comes back from the top, so that
// many small buffers travel in one copy.
#pragma once

#include <algorithm>
#include <atomic>

#include "src/device/device.h"

namespace gpucrypt::transfer {

// Over all the arenas of this process.
struct ArenaTotals {
  std::atomic<uint64_t> allocations{0};
  std::atomic<size_t> host_bytes{0};  // held now
};
const ArenaTotals& arena_totals();

class Arena {
 public:
  enum class End { bottom, top };

  struct Piece {
    size_t offset;
    size_t size;
    End end;
  };

  Arena(device::Device& device, Place host_place, size_t capacity)
      : device_(device), host_place_(host_place), capacity_(capacity) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  size_t capacity() const { return capacity_; }

  // A piece that starts `skip` bytes past an aligned address.
  Piece take(End end, size_t size, size_t skip = 0);

  // Lets all pieces be handed out again.
  void rewind() { taken_ = {}; }

  // A side's address for a piece, which from then on counts as holding secrets.
  uint8_t* on_host(const Piece& piece);
  uint8_t* on_gpu(const Piece& piece);

  // The same for a piece that holds no secret, and so need not be wiped.
  uint8_t* on_host_in_the_open(const Piece& piece);
  uint8_t* on_gpu_in_the_open(const Piece& piece);

  void wipe_host();
  void enqueue_gpu_wipe(device::Stream& stream);
  void enqueue_pinned_wipe(device::Stream& stream);

  // The most that alignment adds to a piece of this size.
  static constexpr size_t slack(size_t size) { return size < 4096 ? 32 : 512; }

 private:
  // Bytes in use at each end.
  struct Extent {
    size_t bottom = 0;
    size_t top = 0;
  };

  void cover(Extent& extent, const Piece& piece) const;
  template <class Clear>
  void clear(Extent& extent, uint8_t* side, Clear clear_range) const;
  uint8_t* host_side() const {
    return pinned_.data() != nullptr ? pinned_.data() : ordinary_.get();
  }

  device::Device& device_;
  Place host_place_;
  size_t capacity_;
  device::PinnedMemory<uint8_t> pinned_;
  std::unique_ptr<uint8_t[]> ordinary_;
  device::GpuMemory<uint8_t> gpu_;
  Extent taken_;
  Extent host_dirty_;
  Extent gpu_dirty_;
};

}  // namespace gpucrypt::transfer
