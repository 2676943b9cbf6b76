// CBC encryption is serial, so each thread takes a whole message.
#pragma once

#include "kernels/modes/block_cipher.h"

namespace gpucrypt::kernels {

template <class Cipher>
struct CbcEncryptBatch : ModeOver<Cipher, CbcBatchParams> {
  GPUCRYPT_FN static void run(const CbcBatchParams& params) {
    constexpr unsigned step = Cipher::block_size;
    Cipher cipher(params.key);
    // Consecutive warps go to different blocks, so that a small batch uses every SM.
    const uint32_t first = (warp_index() * block_count() + block_index()) * warp_size;
    for (uint32_t i = first + lane_index(); i < params.count;
         i += block_count() * Cipher::threads) {
      const CbcMessage message = params.messages[i];
      Unit chain = message.iv;
      GPUCRYPT_NO_UNROLL
      for (uint64_t done = 0; done < message.size; done += step) {
        chain = cipher(chain ^ load_unit(message.in + done, step));
        store_unit(message.out + done, chain, step);
      }
    }
    cipher.finish();
  }
};

}  // namespace gpucrypt::kernels
