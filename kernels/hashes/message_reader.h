// Gives each lane of a warp its own row of memory, a step at a time.
#pragma once

#include "kernels/hashes/hash.h"
#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

// Rows pass through shared memory, so that eight lanes load 128 adjacent bytes of one row, and the
// next step loads while the last is hashed. All lanes fetch and await together.
// Loads start at a multiple of 16, which stays within any allocation, and stop at the row's end.
template <unsigned StepSize>
class RowReader {
  static constexpr unsigned team = 8;
  static constexpr unsigned teams = warp_size / team;
  static constexpr unsigned units = divide_up(StepSize + unit_size - 1, unit_size);
  static constexpr unsigned pitch = (units | 1) * unit_size;  // odd, to spread over the banks
  static_assert(units >= team);

  struct alignas(unit_size) Request {
    const uint8_t* from;
    int size;
  };

 public:
  static constexpr unsigned shared_bytes = warp_size * (pitch + sizeof(Request));

  // `shared` is the warp's own.
  GPUCRYPT_FN explicit RowReader(uint8_t* shared) : shared_(shared) {}

  // Starts to load the lane's next step, which is zeros after `size` bytes. It replaces the last.
  GPUCRYPT_FN void fetch(const uint8_t* from, uint64_t size) {
    skew_ = reinterpret_cast<uintptr_t>(from) % unit_size;
    const unsigned wanted = size == 0 ? 0 : skew_ + smaller<uint64_t>(size, StepSize);
    const Request own = {from - skew_, static_cast<int>(wanted)};
    auto* requests = reinterpret_cast<Request*>(shared_ + warp_size * pitch);
    requests[lane_index()] = own;
    sync_warp();
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < team; ++i) {
      const unsigned row = i * teams + lane_index() / team;
      fetch_unit(requests[row], row, lane_index() % team);
    }
    GPUCRYPT_UNROLL
    for (unsigned unit = team; unit < units; ++unit) fetch_unit(own, lane_index(), unit);
  }

  // The same in fewer instructions, for whole, aligned steps that lie `Stride` apart.
  template <unsigned Stride>
  GPUCRYPT_FN void fetch_evenly(const uint8_t* first_row) {
    static_assert(StepSize == team * unit_size);
    const unsigned row = lane_index() / team;
    const unsigned column = lane_index() % team * unit_size;
    uint8_t* to = shared_ + (row * pitch + column);
    const uint8_t* from = first_row + (row * Stride + column);
    sync_warp();
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < team; ++i) {
      copy_async(to + i * teams * pitch, from + i * teams * Stride, unit_size);
    }
  }

  GPUCRYPT_FN void await() const {
    await_copies();
    sync_warp();
  }

  GPUCRYPT_FN void set_byte(unsigned offset, uint8_t byte) { own_row()[skew_ + offset] = byte; }

  // One permute for each word both aligns it and orders its bytes.
  template <class Hash>
  GPUCRYPT_FN typename Hash::Block read(unsigned offset) const {
    const auto* words = reinterpret_cast<const uint32_t*>(own_row() + offset) + skew_ / 4;
    const uint32_t selector = (Hash::big_endian ? 0x0123 : 0x3210) + skew_ % 4 * 0x1111;
    typename Hash::Block block;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < Hash::Block::count; ++i)
      block[i] = permute(words[i], words[i + 1], selector);
    return block;
  }

  // Where fetch_evenly() puts the lane's step.
  GPUCRYPT_FN uint8_t* own_row() const { return shared_ + lane_index() * pitch; }

 private:
  GPUCRYPT_FN void fetch_unit(const Request request, unsigned row, unsigned unit) {
    const int left = request.size - static_cast<int>(unit * unit_size);
    copy_async(shared_ + (row * pitch + unit * unit_size), request.from + unit * unit_size,
               left < 0 ? 0 : smaller<int>(left, unit_size));
  }

  uint8_t* shared_;
  unsigned skew_ = 0;
};

// A message may be a secret. The whole block calls this last.
template <class Body>
GPUCRYPT_FN void clear_shared_memory() {
  sync_block();
  for (unsigned i = thread_index(); i < Body::shared_bytes / unit_size; i += Body::threads) {
    reinterpret_cast<Unit*>(shared_memory())[i] = {};
  }
}

}  // namespace gpucrypt::kernels
