// An AEAD as the core sees it, and what its kernels take.
//
// GHASH and Poly1305 are both polynomials in a key k: n units x[i] have the *sum*
// x[0] k^n + ... + x[n - 1] k. Sums are linear, so the parts of a message can be summed anywhere
// and in any order, even if they split a unit, and then folded together with powers of k.
//
// A field is a traits type with `words`, one(), add(), multiply(), multiply_add(), from_unit(),
// lengths() and tag(). None of these has a table or a secret branch, and the host runs them too.
#pragma once

#include "kernels/modes/block_cipher.h"
#include "kernels/platform/pages.h"

namespace gpucrypt::kernels {

// Of either field. All zeros is zero.
struct Element {
  uint32_t w[5];
};

struct KeyPowers {
  Element lanes[warp_size];      // k^(i + 1)
  Element warps[warp_size + 1];  // k^(32 i), up to the kernel's warps
};

// Shares and pieces are multiples of this many units.
inline constexpr uint32_t share_step = 256;

// Encrypts or decrypts a part of one message. Block i does share i, if there is one, and writes the
// sum of its ciphertext. With a null output, decryption only sums the input.
struct AeadBulkParams {
  DeviceKey key;
  Unit counter;  // of the block in which the span starts
  Span span;
  uint32_t share;  // in units
  uint32_t team;
  Direction direction;
  Element* sums;
  KeyPowers powers;
};

// One cache line: the GPU waits while the host writes these.
struct AeadItem {
  const uint8_t* key;  // a KeySchedule, unless the AEAD `expands_keys`
  const uint8_t* nonce;
  const uint8_t* aad;
  const uint8_t* in;
  uint8_t* out;
  uint8_t* tag;
  uint64_t aad_size : 56;
  uint64_t nonce_size : 8;
  uint64_t size : 56;
  uint64_t tag_size : 8;
};

struct AeadPiece {
  uint32_t item;
  uint32_t index;  // in its item
  uint32_t done;   // an item's first piece counts the finished ones here, from zero
};

// Ends a message after a bulk launch: writes or checks the tag, and clears rejected output.
struct AeadEndParams {
  AeadItem item;  // its key, nonce, AAD and input are not read
  uint8_t* verdict;
  Direction direction;
  Element key;
  Unit mask;
  const Element* sums;  // the AAD's if there is any, then each share's
  uint32_t share;
};

// Whole messages, each cut into one or more pieces. A warp does a piece at a time, and the one that
// is last in a message ends it. The four arrays are in the device's own memory.
struct AeadBatchParams {
  const AeadItem* items;
  AeadPiece* cuts;         // null if each item is one piece
  Element* sums;           // scratch for each piece
  uint32_t* pieces_taken;  // zero at first
  uint8_t* verdicts;
  uint32_t pieces;
  uint32_t piece;  // in units
  uint32_t key_size;
  Direction direction;
  const uint32_t* tables;
};

// A key object, as it lies in a device's memory. The powers are those of GHASH's key.
struct ResidentKey {
  KeySchedule schedule;
  Element powers[warp_size];   // k^(i + 1)
  Element squares[warp_size];  // k^(2^i)
};

struct PieceSum {
  Element sum;
  uint32_t done;  // a page's first piece counts the finished ones here
};

struct AeadPagesParams {
  Pages pages;
  const ResidentKey* key;
  const uint32_t* tables;
  Direction direction;
  uint32_t team;        // the lanes for a page: a power of two, and 32 if it has several pieces
  uint32_t pieces;      // in each page
  uint32_t piece;       // in units: whole tiles
  bool aligned;         // every page is, on both sides
  PieceSum* workspace;  // zeros before and after; for each piece, if a page has several
};

GPUCRYPT_FN uint64_t units_in(uint64_t size) { return divide_up<uint64_t>(size, unit_size); }

// An empty message has one piece too.
GPUCRYPT_FN uint32_t count_pieces(uint64_t size, uint32_t piece) {
  return size <= uint64_t{piece} * unit_size ? 1 : divide_up<uint64_t>(units_in(size), piece);
}

struct Aead {
  const BlockCipher* cipher;  // GCM's; null for ChaCha20-Poly1305
  bool expands_keys;
  const Kernel* bulk;             // only for aligned spans
  const Kernel* misaligned_bulk;  // may have fewer threads, so that each has more registers
  const Kernel* end;
  const Kernel* batch;
  const Kernel* pages;             // for aligned pages
  const Kernel* misaligned_pages;  // may be the same kernel
};

}  // namespace gpucrypt::kernels
