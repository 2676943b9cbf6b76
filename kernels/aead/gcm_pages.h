// GCM as a scheme of pages.h.
#pragma once

#include "kernels/aead/gcm.h"
#include "kernels/aead/pages.h"

namespace gpucrypt::kernels {

// The round keys live in registers, so a block has room for few threads.
template <class Cipher, class Tables = GhashBeside<Cipher>>
class GcmPageScheme : public ModeOver<Cipher> {
 public:
  using Field = Ghash;
  static constexpr unsigned rows = 1;
  static constexpr unsigned shared_bytes = Cipher::shared_bytes + Tables::shared_bytes;

  GPUCRYPT_FN GcmPageScheme(const DeviceKey& key, const ResidentKey& resident, unsigned team)
      : resident_(resident), team_(team), step_(resident.powers[team - 1]), cipher_(key) {}

  GPUCRYPT_FN void finish() const {
    cipher_.finish();
    sync_block();
    step_.finish();
  }

  GPUCRYPT_FN void start(const Unit& nonce) { keystream_.start(nonce); }
  GPUCRYPT_FN const auto& step() const { return step_; }

  // Counter 1 masks the tag, and the data's follow it.
  GPUCRYPT_FN Unit mask() { return keystream_.at(cipher_, 1); }
  GPUCRYPT_FN void make(uint32_t tile, Unit (&pads)[rows]) {
    pads[0] = keystream_.at(cipher_, 2 + tile + (lane_index() & (team_ - 1)));
  }

  GPUCRYPT_FN Element weight(unsigned after) const { return resident_.powers[after]; }

  // Each lane stands for a bit of the exponent.
  GPUCRYPT_FN Element power(uint32_t exponent) const {
    Element product = Ghash::one();
    if ((exponent >> lane_index() & 1) != 0) product = resident_.squares[lane_index()];
    GPUCRYPT_NO_UNROLL
    for (unsigned bit = 1; bit < warp_size; bit *= 2) {
      product = Ghash::multiply(product, shuffle_element<Ghash>(product, lane_index() ^ bit));
    }
    return product;
  }

 private:
  const ResidentKey& resident_;
  unsigned team_;
  FastestGhashStep<Tables> step_;  // before the cipher, whose barrier it needs
  Cipher cipher_;
  NonceKeystream<Cipher> keystream_;
};

template <class Cipher, Alignment Data>
using GcmPages =
    AeadPages<GcmPageScheme<Cipher, GhashBeside<Cipher, Data == Alignment::misaligned>>, Data>;

template <class Cipher>
using CompactGcmPages = AeadPages<GcmPageScheme<Cipher, WarpGhashStep>, Alignment::any>;

}  // namespace gpucrypt::kernels
