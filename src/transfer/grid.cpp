#include "src/transfer/grid.h"

#include <bit>

#include "kernels/platform/unit.h"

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
// at once uses the bus one way at a time. A long launch can afford a margin against latency,
// unless it writes parts of cache lines, where fewer threads measure quicker.
uint64_t threads_at_once(const Slot& slot, size_t size, size_t step) {
  const uint64_t all = kernels::divide_up<uint64_t>(size, step);
  if (!slot.crosses_bus_twice()) return all;
  // Larger cards have faster buses.
  const size_t enough_to_fill_bus = 2 * kib * slot.gpu().properties().sms;
  constexpr size_t enough_steps = 16;
  const size_t most = (slot.splits_cache_lines() ? 1 : 2) * enough_to_fill_bus;
  const size_t in_hand = std::clamp(size / enough_steps, enough_to_fill_bus, most);
  // A thread has one unit on its way in while another is on its way out.
  return std::min(all, in_hand / std::max<size_t>(step, 2 * kernels::unit_size));
}

std::optional<Grid> paced_teams(const Slot& slot, const kernels::Kernel& kernel, size_t size,
                                size_t step) {
  const uint64_t threads = threads_at_once(slot, size, step);
  if (threads * step >= size) return std::nullopt;
  return teams_for(slot, kernel, threads);
}

}  // namespace gpucrypt::transfer
