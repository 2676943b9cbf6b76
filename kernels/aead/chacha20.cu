#include "kernels/aead/chacha20.h"

#include "kernels/block_cipher.h"

namespace gpucrypt::kernels {

struct ChaCha20 {
  using Params = CipherParams;
  using Rows = ChaChaRows<warp_size>;
  static constexpr unsigned threads = 256;
  static constexpr unsigned blocks_per_sm = 4;
  static constexpr unsigned shared_bytes = threads * Rows::shared_bytes_per_thread;

  GPUCRYPT_FN static void run(const CipherParams& params) {
    const Units units(params.span);
    const Rows keystream(params.key.schedule.words, params.iv);
    GPUCRYPT_NO_UNROLL
    for (uint32_t first = (block_index() * threads + warp_index() * warp_size) * Rows::rows;
         first < units.count(); first += block_count() * threads * Rows::rows) {
      const uint32_t own = first + lane_index();
      Unit data[Rows::rows];
      Unit pads[Rows::rows];
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows::rows; ++row) data[row] = units.load(own + row * warp_size);
      keystream.make(first, pads);
      GPUCRYPT_UNROLL
      for (unsigned row = 0; row < Rows::rows; ++row) {
        units.store(own + row * warp_size, data[row] ^ pads[row]);
      }
    }
    Rows::finish();
  }
};

GPUCRYPT_KERNEL(chacha20, ChaCha20);

}  // namespace gpucrypt::kernels
