// ChaCha20-Poly1305 (RFC 8439).
#include "kernels/aead/batch.h"
#include "kernels/aead/catalog.h"
#include "kernels/aead/chacha20.h"
#include "kernels/aead/pages.h"
#include "kernels/aead/poly1305.h"

namespace gpucrypt::kernels {

template <Alignment Data>
struct ChaChaPolyBulk {
  using Params = AeadBulkParams;
  static constexpr unsigned threads = Data == Alignment::aligned ? 512 : 256;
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
    const Element sum = crypt_and_sum<Data>(team, thread_index(), share, all, params.direction,
                                            keystream, step, {});
    ChaChaRows::finish();
    write_block_sum<Poly1305, threads>(team, params, all, sum);
  }
};

// What a key and a nonce give. Block 0 is the one-time key, and the data's blocks follow it.
class OneTimeKey {
 public:
  // Returns the field's key.
  GPUCRYPT_FN Element derive(const uint32_t* key, const Unit& nonce) {
    counter_ = {{0, nonce.w[0], nonce.w[1], nonce.w[2]}};
    Unit block[chacha_block_units];
    chacha_block(key, counter_, block);
    mask_ = block[1];
    return Poly1305::key_from(block[0]);
  }

  GPUCRYPT_FN Unit counter_at(uint64_t unit) const {
    return add_to_chacha_counter(counter_, 1 + unit / chacha_block_units);
  }

  GPUCRYPT_FN Unit mask() const { return mask_; }

 private:
  Unit counter_ = {};
  Unit mask_ = {};
};

class ChaChaPolyScheme : public OneTimeKey {
 public:
  using Field = Poly1305;
  using Step = FieldStep<Poly1305>;
  static constexpr unsigned threads = 128;
  static constexpr unsigned blocks_per_sm = 3;  // with four, some compilers spill
  static constexpr unsigned shared_bytes = threads * ChaChaRows::shared_bytes_per_thread;

  GPUCRYPT_FN explicit ChaChaPolyScheme(DeviceKey& key) : key_(key.schedule.words) {}
  GPUCRYPT_FN static void finish() { ChaChaRows::finish(); }

  GPUCRYPT_FN Element start(const AeadItem& item, uint32_t /*key_size*/) {
    load_words<8>(item.key, key_);
    return derive(key_, load_unit(item.nonce, 12));
  }

  GPUCRYPT_FN ChaChaRows keystream(uint64_t unit) const {
    return {key_, counter_at(unit), warp_size};
  }

 private:
  uint32_t* key_;
};

template <unsigned Threads, unsigned Blocks>
class ChaChaPolyPageScheme : public OneTimeKey {
 public:
  using Field = Poly1305;
  static constexpr unsigned rows = ChaChaRows::rows;
  static constexpr unsigned threads = Threads;
  static constexpr unsigned blocks_per_sm = Blocks;
  static constexpr unsigned shared_bytes = threads * ChaChaRows::shared_bytes_per_thread;

  GPUCRYPT_FN ChaChaPolyPageScheme(const DeviceKey& key, const ResidentKey& /*resident*/,
                                   unsigned team)
      : key_(key.schedule.words), team_(team) {}

  GPUCRYPT_FN static void finish() { ChaChaRows::finish(); }

  GPUCRYPT_FN void start(const Unit& nonce) {
    powers_ = lane_powers<Poly1305>(derive(key_, nonce), team_);
    factor_ = weight(team_ - 1);
  }

  GPUCRYPT_FN FieldStep<Poly1305> step() const { return FieldStep<Poly1305>(factor_); }

  GPUCRYPT_FN void make(uint32_t tile, Unit (&pads)[rows]) const {
    ChaChaRows(key_, counter_at(0), team_).make_in_teams(tile, pads);
  }

  GPUCRYPT_FN Element weight(unsigned after) const {
    return shuffle_element<Poly1305>(powers_, (lane_index() & -team_) + after);
  }

  GPUCRYPT_FN Element power(uint32_t exponent) const {
    return kernels::power<Poly1305>(weight(0), exponent);
  }

 private:
  const uint32_t* key_;
  unsigned team_;
  Element powers_ = {};
  Element factor_ = {};
};

GPUCRYPT_KERNEL(chacha20_poly1305_bulk, ChaChaPolyBulk<Alignment::aligned>);
GPUCRYPT_KERNEL(chacha20_poly1305_bulk_misaligned, ChaChaPolyBulk<Alignment::misaligned>);
GPUCRYPT_KERNEL(chacha20_poly1305_batch, AeadBatch<ChaChaPolyScheme>);
GPUCRYPT_KERNEL(chacha20_poly1305_pages,
                AeadPages<ChaChaPolyPageScheme<256, 2>, Alignment::aligned>);
GPUCRYPT_KERNEL(chacha20_poly1305_pages_misaligned,
                AeadPages<ChaChaPolyPageScheme<128, 3>, Alignment::misaligned>);
GPUCRYPT_KERNEL(poly1305_end, EndMessage<Poly1305>);

#ifndef __CUDACC__
constexpr Aead chacha20_poly1305 = {
    .cipher = nullptr,
    .expands_keys = true,
    .bulk = &chacha20_poly1305_bulk,
    .misaligned_bulk = &chacha20_poly1305_bulk_misaligned,
    .end = &poly1305_end,
    .batch = &chacha20_poly1305_batch,
    .pages = &chacha20_poly1305_pages,
    .misaligned_pages = &chacha20_poly1305_pages_misaligned,
};
#endif

}  // namespace gpucrypt::kernels
