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
        const uint8_t* from = message.in + done;
        const Unit before = chain;
        chain = cipher(chain ^ (step == unit_size ? load_before(from, message.in + message.size)
                                                  : load_unit(from, step)));
        if (step == unit_size && !is_aligned(message.out)) {
          store_misaligned(message, done, before, chain);
        } else {
          store_unit(message.out + done, chain, step);
        }
      }
    }
    cipher.finish();
  }

  // The end of each block waits for the next one, with which it makes an aligned unit.
  GPUCRYPT_FN static void store_misaligned(const CbcMessage& message, uint64_t done,
                                           const Unit& before, const Unit& block) {
    uint8_t* to = message.out + done;
    const unsigned offset = misalignment_of(to);
    if (done == 0) {
      store_bytes(to, block, 0, unit_size - offset);
    } else {
      *reinterpret_cast<Unit*>(to - offset) = straddle(before, block, offset / 4, offset % 4);
    }
    if (done + unit_size == message.size) store_bytes(to, block, unit_size - offset, unit_size);
  }
};

}  // namespace gpucrypt::kernels
