// ChaCha20-Poly1305 (RFC 8439).
#include "kernels/aead/batch.h"
#include "kernels/aead/catalog.h"
#include "kernels/aead/chacha20.h"
#include "kernels/aead/poly1305.h"

namespace gpucrypt::kernels {

struct ChaChaPolyBulk {
  using Params = AeadBulkParams;
  static constexpr unsigned threads = 512;
  static constexpr unsigned blocks_per_sm = 2;
  static constexpr unsigned shared_bytes = threads * ChaChaRows::shared_bytes_per_thread;

  GPUCRYPT_FN static void run(const AeadBulkParams& params) {
    if (!block_has_share(params)) return;
    const unsigned team = params.team;
    const Span share = cut_share(params.span, block_index(), params.share);
    const ChaChaRows keystream(
        params.key.schedule.words,
        add_to_chacha_counter(params.counter, block_index() * params.share / chacha_block_units),
        team);
    const FieldStep<Poly1305> step(params.powers.warps[team / warp_size]);
    const Range all = {0, Units(share).count()};
    const Element sum =
        crypt_and_sum(team, thread_index(), share, all, params.direction, keystream, step, {});
    ChaChaRows::finish();
    write_block_sum<Poly1305, threads>(team, params, all, sum);
  }
};

class ChaChaPolyScheme {
 public:
  using Field = Poly1305;
  using Step = FieldStep<Poly1305>;
  static constexpr unsigned threads = 128;
  static constexpr unsigned blocks_per_sm = 4;
  static constexpr unsigned shared_bytes = threads * ChaChaRows::shared_bytes_per_thread;

  GPUCRYPT_FN explicit ChaChaPolyScheme(DeviceKey& key) : key_(key.schedule.words) {}
  GPUCRYPT_FN static void finish() { ChaChaRows::finish(); }

  GPUCRYPT_FN Element start(const AeadItem& item, uint32_t /*key_size*/) {
    load_words<8>(item.key, key_);
    const Unit nonce = load_unit(item.nonce, 12);
    counter_ = {{0, nonce.w[0], nonce.w[1], nonce.w[2]}};
    Unit block[chacha_block_units];
    chacha_block(key_, counter_, block);
    mask_ = block[1];
    return Poly1305::key_from(block[0]);
  }

  GPUCRYPT_FN ChaChaRows keystream(uint64_t unit) const {
    return {key_, add_to_chacha_counter(counter_, 1 + unit / chacha_block_units), warp_size};
  }

  GPUCRYPT_FN Unit mask() const { return mask_; }

 private:
  uint32_t* key_;
  Unit counter_ = {};
  Unit mask_ = {};
};

GPUCRYPT_KERNEL(chacha20_poly1305_bulk, ChaChaPolyBulk);
GPUCRYPT_KERNEL(chacha20_poly1305_batch, AeadBatch<ChaChaPolyScheme>);
GPUCRYPT_KERNEL(poly1305_end, EndMessage<Poly1305>);

#ifndef __CUDACC__
constexpr Aead chacha20_poly1305 = {
    .cipher = nullptr,
    .expands_keys = true,
    .bulk = &chacha20_poly1305_bulk,
    .end = &poly1305_end,
    .batch = &chacha20_poly1305_batch,
};
#endif

}  // namespace gpucrypt::kernels
