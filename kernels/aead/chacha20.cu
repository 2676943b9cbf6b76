#include "kernels/aead/chacha20.h"

#include "kernels/aead/tiles.h"
#include "kernels/block_cipher.h"

namespace gpucrypt::kernels {

struct ChaCha20 {
  using Params = CipherParams;
  using Rows = ChaChaRows;
  static constexpr unsigned threads = 512;
  static constexpr unsigned blocks_per_sm = 2;
  static constexpr unsigned shared_bytes = threads * Rows::shared_bytes_per_thread;

  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Tiles<Rows::rows> tiles(params.span, warp_size);
    if (thread_index() >= params.team) return;
    const Rows keystream(params.key.schedule.words, params.iv, warp_size);
    GPUCRYPT_NO_UNROLL
    for (uint32_t tile = (block_index() * params.team + warp_index() * warp_size) * Rows::rows;
         tile < tiles.units(); tile += block_count() * params.team * Rows::rows) {
      Unit data[Rows::rows];
      Unit pads[Rows::rows];
      tiles.load(tile, data);
      keystream.make(tile, pads);
      tiles.store(tile, data, pads);
    }
    Rows::finish();
  }
};

GPUCRYPT_KERNEL(chacha20, ChaCha20);

}  // namespace gpucrypt::kernels
