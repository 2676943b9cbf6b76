// BLAKE3's tiles on the CPU, with a chunk or a parent in each lane of a vector.

// Every function that takes or gives a vector is inlined, so their calling convention is moot.
#pragma GCC diagnostic ignored "-Wpsabi"

#include <bit>

#include "kernels/hashes/blake3_compress.h"
#include "kernels/hashes/lanes.h"

namespace gpucrypt::kernels {
namespace {

// Whole chunks, or else pairs of chaining values, one after another. `out` may be `in`.
struct Level {
  const Blake3Mode& mode;
  bool chunks;
  const uint8_t* in;
  unsigned count;
  uint64_t first_chunk;
  Blake3Chain* out;
};

// Spare lanes repeat the last input.
template <unsigned Count>
void load_blocks(Array<Lanes<Count>, 16>& block, const uint8_t* in, size_t stride,
                 unsigned inputs) {
#pragma GCC unroll 16
  for (unsigned i = 0; i < 16; ++i) {
    const uint8_t* from = in + smaller(i % Count, inputs - 1) * stride;
    std::memcpy(&block[i], from + i / Count * sizeof block[i], sizeof block[i]);
    __builtin_prefetch(from + 4 * blake3_block_size);
  }
#pragma GCC unroll 4
  for (unsigned i = 0; i < 16; i += Count) Lanes<Count>::transpose(&block[i]);
}

template <unsigned Count>
void hash_level(const Level& level) {
  using Word = Lanes<Count>;
  const unsigned blocks = level.chunks ? blake3_chunk_blocks : 1;
  const size_t stride = size_t{blocks} * blake3_block_size;
  for (unsigned first = 0; first < level.count; first += Count) {
    const unsigned inputs = smaller(level.count - first, Count);
    Blake3Input<Word> input = blake3_parent_of<Word>(level.mode, {});
    for (unsigned lane = 0; level.chunks && lane < Count; ++lane) {
      input.counter_low.words[lane] = low_word(level.first_chunk + first + lane);
      input.counter_high.words[lane] = high_word(level.first_chunk + first + lane);
    }
    for (unsigned i = 0; i < blocks; ++i) {
      load_blocks(input.block, level.in + first * stride + i * blake3_block_size, stride, inputs);
      if (level.chunks) input.flags = Word(level.mode.flags | blake3_chunk_flags(i, blocks));
      input.chain = input.next_chain();
    }
    for (unsigned lane = 0; lane < inputs; ++lane) {
      for (unsigned i = 0; i < 8; ++i) level.out[first + lane][i] = input.chain[i].words[lane];
    }
  }
}

[[gnu::flatten]] void hash_in_4_lanes(const Level& level) { hash_level<4>(level); }

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2")]] void hash_in_8_lanes(const Level& level) {
  hash_level<8>(level);
}

[[gnu::flatten, gnu::target("avx512f")]] void hash_in_16_lanes(const Level& level) {
  hash_level<16>(level);
}
#endif

// The narrowest vectors that hold the level, or else the widest there are.
void hash_in_lanes(const Level& level) {
#ifdef __x86_64__
  if (level.count > 8 && __builtin_cpu_supports("avx512f")) return hash_in_16_lanes(level);
  if (level.count > 4 && __builtin_cpu_supports("avx2")) return hash_in_8_lanes(level);
#endif
  hash_in_4_lanes(level);
}

[[gnu::flatten, gnu::noinline]] Blake3Chain chain_of(const Blake3Node& node) {
  return node.next_chain();
}

Blake3Node parent_of(const Blake3Mode& mode, const Blake3Chain& left, const Blake3Chain& right) {
  Words<16> children;
  std::memcpy(&children[0], &left, sizeof left);
  std::memcpy(&children[8], &right, sizeof right);
  return blake3_parent_of(mode, children);
}

// Hashes a chunk up to its last block.
Blake3Node chunk_node(const Blake3Mode& mode, const uint8_t* in, size_t size, uint64_t chunk) {
  const unsigned blocks = size == 0 ? 1 : divide_up<size_t>(size, blake3_block_size);
  Blake3Node node = {mode.key, {}, low_word(chunk), high_word(chunk), 0, 0};
  for (unsigned i = 0; i < blocks; ++i) {
    if (i != 0) node.chain = chain_of(node);
    node.size = smaller<size_t>(size - i * blake3_block_size, blake3_block_size);
    node.flags = mode.flags | blake3_chunk_flags(i, blocks);
    node.block = {};
    if (size != 0) std::memcpy(&node.block, in + i * blake3_block_size, node.size);
  }
  return node;
}

// Hashes a tile up to its top node.
Blake3Node top_node(const Blake3Mode& mode, const uint8_t* in, size_t size, uint64_t tile) {
  const uint64_t first_chunk = tile * blake3_tile_chunks;
  if (size <= blake3_chunk_size) return chunk_node(mode, in, size, first_chunk);

  Blake3Chain chains[blake3_tile_chunks];
  unsigned count = size / blake3_chunk_size;
  hash_in_lanes({mode, true, in, count, first_chunk, chains});
  if (const size_t rest = size % blake3_chunk_size; rest != 0) {
    chains[count] = chain_of(chunk_node(mode, in + size - rest, rest, first_chunk + count));
    ++count;
  }
  const size_t used = count * sizeof chains[0];
  for (; count > 2; count = divide_up(count, 2U)) {
    hash_in_lanes({mode, false, reinterpret_cast<const uint8_t*>(chains), count / 2, 0, chains});
    if (count % 2 != 0) chains[count / 2] = chains[count - 1];
  }
  const Blake3Node top = parent_of(mode, chains[0], chains[1]);
  explicit_bzero(chains, used);
  return top;
}

[[gnu::flatten]] void write_digest(Blake3Node root, uint8_t* digest, size_t size,
                                   uint64_t offset = 0) {
  for (size_t at = 0; at < size;) {
    Words<16> block = blake3_output_block(root, (offset + at) / blake3_block_size);
    const size_t skip = (offset + at) % blake3_block_size;
    const size_t length = smaller(size - at, sizeof block - skip);
    std::memcpy(digest + at, reinterpret_cast<const uint8_t*>(&block) + skip, length);
    explicit_bzero(&block, sizeof block);
    at += length;
  }
  explicit_bzero(&root, sizeof root);
}

}  // namespace

Blake3Chain blake3_tile_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size,
                                uint64_t tile) {
  return chain_of(top_node(mode, in, size, tile));
}

void blake3_digest_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size, uint8_t* digest,
                           size_t digest_size) {
  write_digest(top_node(mode, in, size, 0), digest, digest_size);
}

Blake3Chain blake3_join(const Blake3Mode& mode, const Blake3Chain& left, const Blake3Chain& right) {
  return chain_of(parent_of(mode, left, right));
}

void blake3_join_as_root(const Blake3Mode& mode, const Blake3Chain& left, const Blake3Chain& right,
                         uint8_t* digest, size_t digest_size) {
  write_digest(parent_of(mode, left, right), digest, digest_size);
}

Blake3Root blake3_root_on_host(const Blake3Mode& mode, const uint8_t* in, size_t size) {
  return std::bit_cast<Blake3Root>(top_node(mode, in, size, 0));
}

Blake3Root blake3_root_of(const Blake3Mode& mode, const Blake3Chain& left,
                          const Blake3Chain& right) {
  return std::bit_cast<Blake3Root>(parent_of(mode, left, right));
}

void blake3_read_output(const Blake3Root& root, uint64_t offset, uint8_t* out, size_t size) {
  write_digest(std::bit_cast<Blake3Node>(root), out, size, offset);
}

}  // namespace gpucrypt::kernels
