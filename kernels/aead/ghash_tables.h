// Steps of GHASH by table, for cards without a fast carry-less multiply. Each stands in for
// FieldStep<Ghash>, and neither has timing that depends on an index.
#pragma once

#include <type_traits>

#include "kernels/aead/field.h"
#include "kernels/aead/ghash.h"

namespace gpucrypt::kernels {

// A table in shared memory, from `Offset` on, for each of an element's 16 bytes. Table j lies in
// bank group j mod 8, and the 8 lanes that are served together take the bytes in different orders,
// so they never meet. The whole block calls the constructor before a barrier, and finish() after
// one.
//
// A step's 16 loads may hold 64 registers. `InHalves` keeps that to 32, and then needs a whole
// warp.
template <unsigned Threads, unsigned Offset, bool InHalves = false>
class SharedGhashStep {
 public:
  static constexpr unsigned shared_bytes = 256 * 16 * unit_size;

  GPUCRYPT_FN explicit SharedGhashStep(const Element& factor) {
    fill(factor);
    const unsigned turn = lane_index() % 8;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 2; ++i) orders_[i] = (0x3210 + 0x4444 * i) ^ 0x1111 * turn;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < 4; ++i)
      columns_[i] = ((0x0100 + 0x0202 * i) ^ 0x0101 * turn) * unit_size;
  }

  GPUCRYPT_FN Element operator()(const Element& sum, const Unit& unit, bool /*has_start*/) const {
    Element result = Ghash::from_unit(unit);
    GPUCRYPT_UNROLL
    for (unsigned step = 0; step < 16; ++step) {
      if (InHalves && step == 8) sync_warp();
      const unsigned half = step / 8;
      const uint32_t bytes = permute(sum.w[2 * half], sum.w[2 * half + 1], orders_[step / 4 % 2]);
      const uint32_t offset =
          permute(bytes, columns_[step / 2 % 4], (0x7704 + step % 2) | step % 4 << 4);
      const Unit entry = *reinterpret_cast<const Unit*>(base_ + 128 * half + offset);
      result = Ghash::add(result, {{entry.w[0], entry.w[1], entry.w[2], entry.w[3]}});
    }
    return result;
  }

  GPUCRYPT_FN void finish() const {
    for (unsigned i = thread_index(); i < shared_bytes / unit_size; i += Threads) entries()[i] = {};
  }

 private:
  GPUCRYPT_FN Unit* entries() const { return reinterpret_cast<Unit*>(base_); }

  GPUCRYPT_FN void fill(Element factor) const {
    // Byte 0 of a word is its lowest, which holds its highest powers of x.
    const unsigned table = thread_index() % 16;
    const unsigned bytes_before = table ^ 3;
    GPUCRYPT_UNROLL
    for (unsigned bit = 0; bit < 4; ++bit) {
      if ((bytes_before >> bit & 1) == 0) continue;
      factor = Ghash::times_x(factor, smaller(8U << bit, 32U));
      if (bit == 3) factor = Ghash::times_x(factor, 32);
    }
    Element basis[8] = {factor};
    GPUCRYPT_UNROLL
    for (unsigned i = 1; i < 8; ++i) basis[i] = Ghash::times_x(factor, i);
    GPUCRYPT_UNROLL
    for (unsigned first = 0; first < 256; first += Threads / 16) {
      const unsigned byte = first + thread_index() % Threads / 16;
      if (256 % (Threads / 16) != 0 && byte >= 256) break;
      Element entry = {};
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < 8; ++i) {
        entry = Ghash::add(entry, Ghash::times_bit(basis[i], byte >> (7 - i) & 1));
      }
      entries()[16 * byte + table] = {{entry.w[0], entry.w[1], entry.w[2], entry.w[3]}};
    }
  }

  uint8_t* base_ = shared_memory() + Offset;
  uint32_t orders_[2];   // at step i, a lane takes byte i ^ turn
  uint32_t columns_[4];  // and these are the offsets of its tables, two to a word
};

// A table in a warp's registers for each 5 bits of a word: lane i holds entry i, and a shuffle
// looks it up. That needs no shared memory, so each warp can have a key of its own. The whole warp
// makes each step together.
class WarpGhashStep {
 public:
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN explicit WarpGhashStep(Element factor) {
    GPUCRYPT_UNROLL
    for (unsigned bit = 32; bit-- > 0; factor = Ghash::times_x(factor, 1)) {
      Element& entry = entries_[bit / 5];
      entry = Ghash::add(entry, Ghash::times_bit(factor, lane_index() >> bit % 5 & 1));
    }
  }

  GPUCRYPT_FN Element operator()(const Element& sum, const Unit& unit, bool /*has_start*/) const {
    const Element addend = Ghash::from_unit(unit);
    uint32_t product[7] = {addend.w[0], addend.w[1], addend.w[2], addend.w[3]};
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < Ghash::words * tables; ++i) {
      const unsigned word = i / tables;
      const unsigned table = i % tables;
      GPUCRYPT_UNROLL
      for (unsigned j = 0; j < Ghash::words; ++j) {
        product[word + j] ^= shuffle(entries_[table].w[j], sum.w[word] >> 5 * table);
      }
    }
    return Ghash::reduce(product);
  }

  GPUCRYPT_FN void finish() const {}

 private:
  static constexpr unsigned tables = 7;

  Element entries_[tables] = {};
};

template <class Tables>
using FastestGhashStep = std::conditional_t<has_carryless_instruction, FieldStep<Ghash>, Tables>;

}  // namespace gpucrypt::kernels
