// A block cipher as the core sees it, and what its kernels take.
//
// On the device, a cipher in one direction is a traits type with:
//   block_size      8 or 16
//   threads, blocks_per_sm, shared_bytes
//   Cipher(key)     called by the whole block: fills shared memory, and ends with a barrier
//   Unit operator()(Unit) const     one 16-byte block, or two of 8 bytes
//   void finish()   called by the whole block: clears secrets from shared memory
// Each mode in modes/ is a template over such a type.
#pragma once

#include "kernels/platform/kernel.h"
#include "kernels/platform/span.h"

namespace gpucrypt::kernels {

enum class Direction { decrypt, encrypt };

// Travels as a kernel parameter. The cipher decides what the fields mean.
struct KeySchedule {
  alignas(16) uint32_t words[96];
  uint32_t rounds;
};

struct DeviceKey {
  KeySchedule schedule;
  const uint32_t* tables;  // the cipher's constant tables, or else its secret ones
};

struct CipherParams {
  DeviceKey key;
  Span span;
  Unit iv;                 // an 8-byte IV is in the high half
  const Unit* boundaries;  // see modes/chained.h
  uint32_t runs;           // the same: at most the teams' warps
  uint32_t team;
};

struct XtsParams {
  DeviceKey key;
  DeviceKey tweak_key;
  const uint8_t* in;
  uint8_t* out;
  Unit first_sector;  // the first IV; its low 64 bits count the sectors
  uint32_t sector_size;
  uint32_t sectors;
  uint32_t team;
  Direction direction;
  Unit* tweaks;  // scratch for xts_segments(sector_size) * sectors
};

// One warp does a segment of a sector.
inline constexpr uint32_t xts_segment_blocks = 256;

GPUCRYPT_FN uint32_t xts_segments(uint32_t sector_size) {
  return divide_up(sector_size / unit_size, xts_segment_blocks);
}

struct CbcMessage {
  Unit iv;  // an 8-byte IV is in the low half
  const uint8_t* in;
  uint8_t* out;
  uint64_t size;
};

struct CbcBatchParams {
  DeviceKey key;
  const CbcMessage* messages;
  uint32_t count;
};

struct BlockCipher {
  unsigned block_size;

  // `secret_tables` has room for `secret_table_words`. The key's size has been checked.
  void (*expand_key)(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                     uint32_t* secret_tables);
  unsigned secret_table_words = 0;
  ConstantTable encrypt_tables = {};
  ConstantTable decrypt_tables = {};

  // The kernels' algorithm on the CPU, for a cipher that OpenSSL may lack; otherwise null.
  // `key.tables` is in host memory. Does `blocks` independent blocks.
  void (*crypt_on_host)(const DeviceKey& key, const uint8_t* in, uint8_t* out,
                        size_t blocks) = nullptr;

  // Null where OpenSSL has no such mode.
  const Kernel* ecb_encrypt = nullptr;
  const Kernel* ecb_decrypt = nullptr;
  const Kernel* cbc_decrypt = nullptr;
  const Kernel* cbc_encrypt_batch = nullptr;
  const Kernel* cfb_decrypt = nullptr;
  const Kernel* ctr = nullptr;
  const Kernel* xts_encrypt = nullptr;
  const Kernel* xts_decrypt = nullptr;
  const Kernel* xts_gb_encrypt = nullptr;
  const Kernel* xts_gb_decrypt = nullptr;
};

// Gives a mode its cipher's launch shape.
template <class Cipher, class ModeParams = CipherParams>
struct ModeOver {
  using Params = ModeParams;
  static constexpr unsigned threads = Cipher::threads;
  static constexpr unsigned blocks_per_sm = Cipher::blocks_per_sm;
  static constexpr unsigned shared_bytes = Cipher::shared_bytes;
};

}  // namespace gpucrypt::kernels
