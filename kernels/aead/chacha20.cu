#include "kernels/aead/chacha20.h"

#include "kernels/aead/tiles.h"
#include "kernels/modes/block_cipher.h"

namespace gpucrypt::kernels {

struct ChaCha20 {
  using Params = CipherParams;
  static constexpr unsigned threads = 512;
  static constexpr unsigned blocks_per_sm = 2;
  static constexpr unsigned shared_bytes = threads * ChaChaRows::shared_bytes_per_thread;

  GPUCRYPT_FN static void run(const CipherParams& params) {
    if (thread_index() >= params.team) return;
    is_aligned(params.span) ? crypt<Alignment::aligned>(params)
                            : crypt<Alignment::misaligned>(params);
    ChaChaRows::finish();
  }

  template <Alignment Data>
  GPUCRYPT_FN static void crypt(const CipherParams& params) {
    const Tiles<ChaChaRows::rows, Data> tiles(params.span, warp_size);
    const ChaChaRows keystream(params.key.schedule.words, params.iv, warp_size);
    GPUCRYPT_NO_UNROLL
    for (uint32_t tile =
             (block_index() * params.team + warp_index() * warp_size) * ChaChaRows::rows;
         tile < tiles.units(); tile += block_count() * params.team * ChaChaRows::rows) {
      Unit data[ChaChaRows::rows];
      Unit pads[ChaChaRows::rows];
      WordPair rest[ChaChaRows::rows] = {};
      tiles.start_load(tile, data, rest);
      keystream.make(tile, pads);
      tiles.finish_load(tile, data, rest);
      tiles.store(tile, data, pads);
    }
  }
};

GPUCRYPT_KERNEL(chacha20, ChaCha20);

}  // namespace gpucrypt::kernels
