// Runs a stage of SLH-DSA with a block for each tile.
#pragma once

#include "kernels/signatures/slh_dsa/stages.h"

namespace gpucrypt::kernels::slh_dsa {

struct BlockTeam {
  static constexpr unsigned width = 1;

  template <class Body>
  GPUCRYPT_FN void for_each(uint32_t count, const Body& body) const {
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = member; i < count; i += tile_threads) body(i);
    sync_block();
  }

  GPUCRYPT_FN static uint32_t* levels() { return reinterpret_cast<uint32_t*>(shared_memory()); }

  uint32_t member;
};

template <class Suite>
struct StageKernel {
  using Params = StageParams;
  static constexpr unsigned threads = tile_threads;
  static constexpr unsigned blocks_per_sm = 3;
  static constexpr unsigned shared_bytes = level_buffer_words<Suite> * sizeof(uint32_t);

  GPUCRYPT_FN static void run(const Params& params) {
    // The top of a tree has work for one warp. Blocks give it to different warps, and so to
    // different schedulers of an SM, by the top two bits of a multiplicative hash.
    const unsigned turn = block_index() * 0x9e3779b9 >> 30;
    const BlockTeam team = {(thread_index() + turn * warp_size) % threads};
    GPUCRYPT_NO_UNROLL
    for (uint32_t tile = block_index(); tile < params.tiles(); tile += block_count()) {
      Tile<Suite, BlockTeam>::run(params, tile, team);
    }
  }
};

}  // namespace gpucrypt::kernels::slh_dsa
