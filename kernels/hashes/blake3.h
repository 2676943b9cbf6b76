// BLAKE3 as a tree, on the device and on the CPU.
//
// A message is cut into tiles, each a subtree with one chaining value. Tiles are independent, so
// they can be hashed anywhere and in any order.
#pragma once

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels {

using Blake3Chain = Words<8>;

inline constexpr unsigned blake3_chunk_size = 1024;
inline constexpr unsigned blake3_tile_chunks = 256;
inline constexpr size_t blake3_tile_size = size_t{blake3_tile_chunks} * blake3_chunk_size;
inline constexpr unsigned blake3_group_size = 2 * blake3_tile_chunks;

// What sets keyed hashing and key derivation apart: the chaining value that each node starts from,
// and a flag in each compression.
struct Blake3Mode {
  Blake3Chain key;
  uint32_t flags;
};

extern const Blake3Mode blake3_plain;

inline constexpr uint32_t blake3_keyed_hash = 16;
inline constexpr uint32_t blake3_derive_key_context = 32;
inline constexpr uint32_t blake3_derive_key_material = 64;

struct Blake3Params {
  const uint8_t* in;
  uint64_t size;
  uint64_t first_tile;
  uint8_t* out;
  // If not 0, the input is all that is left of the tree, one tile or one group, and the output is
  // a digest of this size.
  uint64_t digest_size;
  Blake3Mode mode;
};

// A block does a tile, or a group, at a time.
struct Blake3Kernels {
  const Kernel& tiles;   // gives a chaining value for each tile of the input
  const Kernel& groups;  // takes chaining values, aligned to 16, and gives one for each group
};

extern const Blake3Kernels blake3_kernels;

// Takes RowsParams with pages. A block has a thread for each chunk of its pages, up to a tile.
extern const Kernel blake3_pages;

// The chaining value of a tile, or of a message's shorter last one.
Blake3Chain blake3_tile_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size,
                                uint64_t tile);

// The digest of a message of at most one tile.
void blake3_digest_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size, uint8_t* digest,
                           size_t digest_size);

// The parent of two subtrees: as a subtree, and as the root.
Blake3Chain blake3_join(const Blake3Mode& mode, const Blake3Chain& left, const Blake3Chain& right);
void blake3_join_as_root(const Blake3Mode& mode, const Blake3Chain& left, const Blake3Chain& right,
                         uint8_t* digest, size_t digest_size);

// The root of a message, from which any part of its output can be read.
struct Blake3Root {
  Words<28> node;
};

// Of a message of at most one tile, and of two subtrees.
Blake3Root blake3_root_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size);
Blake3Root blake3_root_of(const Blake3Mode& mode, const Blake3Chain& left,
                          const Blake3Chain& right);

void blake3_read_output(const Blake3Root& root, uint64_t offset, uint8_t* out, size_t size);

}  // namespace gpucrypt::kernels
