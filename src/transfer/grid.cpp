#include "src/transfer/grid.h"

#include <bit>

#include "kernels/platform.h"

namespace gpucrypt::transfer {

unsigned blocks_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads) {
  const kernels::Kernel& variant = slot.variant_of(kernel);
  const uint64_t resident = uint64_t{slot.gpu().properties().sms} * variant.blocks_per_sm;
  return std::clamp<uint64_t>(kernels::divide_up<uint64_t>(threads, variant.threads), 1, resident);
}

unsigned spread_blocks_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads) {
  // With fewer than two warps to a block, a call gets no quicker.
  constexpr unsigned fewest_threads = 64;
  return blocks_for(
      slot, kernel,
      threads * (slot.use().alone ? slot.variant_of(kernel).threads / fewest_threads : 1));
}

Grid teams_for(const Slot& slot, const kernels::Kernel& kernel, uint64_t threads) {
  const unsigned whole = slot.variant_of(kernel).threads;
  const unsigned blocks = blocks_for(slot, kernel, threads * (whole / kernels::smallest_team));
  const uint64_t team = std::bit_ceil(kernels::divide_up<uint64_t>(threads, blocks));
  return {blocks, static_cast<unsigned>(std::clamp<uint64_t>(team, kernels::smallest_team, whole))};
}

// Writes to the host queue behind the requests for reads, so a kernel that asks for all its input
// at once uses the bus one way at a time. A long launch has steps enough for that not to matter.
size_t at_once(const Slot& slot, size_t size) {
  // Larger cards have faster buses.
  const size_t enough_to_fill_bus = 2 * kib * slot.gpu().properties().sms;
  constexpr size_t enough_steps = 16;
  if (!slot.crosses_bus_twice()) return size;
  return std::min(size, std::max(enough_to_fill_bus, size / enough_steps));
}

}  // namespace gpucrypt::transfer
