// GCM (NIST SP 800-38D) over a cipher's traits type.
#pragma once

#include "kernels/aead/batch.h"
#include "kernels/aead/ghash_tables.h"
#include "kernels/modes/keystream.h"

namespace gpucrypt::kernels {

#ifndef __CUDACC__
// Ends the messages of every cipher.
extern const Kernel ghash_end;
#endif

GPUCRYPT_FN Unit add_to_gcm_counter(const Unit& counter, uint64_t blocks) {
  return add_to_counter<CounterWidth::bits_32>(counter, blocks);
}

// A tile of GCM is one row. `pad_at` gives the keystream of a unit.
template <class PadAt>
struct GcmRows {
  static constexpr unsigned rows = 1;

  GPUCRYPT_FN void make(uint32_t tile, Unit (&pads)[rows]) {
    pads[0] = pad_at(tile + lane_index());
  }

  PadAt pad_at;
};

template <class Cipher, bool InHalves = false>
using GhashBeside = SharedGhashStep<Cipher::threads, Cipher::shared_bytes, InHalves>;

template <class Cipher, Alignment Data, class Tables = GhashBeside<Cipher>>
struct GcmBulk : ModeOver<Cipher, AeadBulkParams> {
  static constexpr unsigned shared_bytes = Cipher::shared_bytes + Tables::shared_bytes;
  static_assert(is_team_size(Cipher::threads) && smallest_team % 256 == 0, "as Keystream needs");

  GPUCRYPT_FN static void run(const AeadBulkParams& params) {
    const unsigned team = params.team;
    if (!block_has_share(params)) return;
    // A span of the block's own would take registers, where the parameters' takes none.
    const uint32_t first = block_index() * params.share;
    const Range share = {first, smaller(first + params.share, Units(params.span).count())};
    const FastestGhashStep<Tables> step(params.powers.warps[team / warp_size]);
    const Cipher cipher(params.key);
    Keystream<Cipher, CounterWidth::bits_32> keystream(cipher, params.counter);
    const auto pad_at = [&](uint32_t unit) { return keystream.at(unit); };
    GcmRows<decltype(pad_at)> rows{pad_at};
    const Element sum = crypt_and_sum<Data>(team, thread_index(), params.span, share,
                                            params.direction, rows, step, {});
    cipher.finish();
    write_block_sum<Ghash, Cipher::threads>(team, params, share, sum);
    step.finish();
  }
};

template <class Cipher>
using CompactGcmBulk = GcmBulk<Cipher, Alignment::any, WarpGhashStep>;

// For a cipher whose key schedules are made on the host.
struct CopySchedule {
  template <class Cipher>
  GPUCRYPT_FN static void load(const Cipher& /*cipher*/, const uint8_t* key, uint32_t /*size*/,
                               KeySchedule& schedule) {
    schedule = *reinterpret_cast<const KeySchedule*>(key);
  }
};

// The round keys live in registers, so a block has room for few threads.
template <class Cipher, class Keys = CopySchedule>
class GcmScheme : public ModeOver<Cipher, AeadBatchParams> {
 public:
  using Field = Ghash;
  using Step = FastestGhashStep<WarpGhashStep>;

  GPUCRYPT_FN explicit GcmScheme(DeviceKey& key) : schedule_(key.schedule), cipher_(key) {}

  GPUCRYPT_FN void finish() const { cipher_.finish(); }

  GPUCRYPT_FN Element start(const AeadItem& item, uint32_t key_size) {
    Keys::load(cipher_, item.key, key_size, schedule_);
    const Element key = Ghash::from_unit(cipher_({}));
    counter_ = gcm_first_counter(key, item.nonce, item.nonce_size);
    return key;
  }

  GPUCRYPT_FN auto keystream(uint64_t first) const {
    const auto pad_at = [this, first](uint32_t unit) {
      return cipher_(add_to_gcm_counter(counter_, 1 + first + unit));
    };
    return GcmRows<decltype(pad_at)>{pad_at};
  }

  GPUCRYPT_FN Unit mask() const { return cipher_(counter_); }

 private:
  KeySchedule& schedule_;
  Cipher cipher_;
  Unit counter_ = {};
};

}  // namespace gpucrypt::kernels
