// The two kernels of BLAKE3's tree. A thread hashes a chunk, and its block joins the results.
#pragma once

#include "kernels/hashes/blake3_serial.h"
#include "kernels/hashes/message_reader.h"

namespace gpucrypt::kernels {

// A row of nodes at the start of shared memory, and the tree above them.
class Blake3Tree {
 public:
  using Params = Blake3Params;
  static constexpr unsigned threads = blake3_tile_chunks;
  static constexpr unsigned blocks_per_sm = 3;

 protected:
  static constexpr unsigned node_size = sizeof(Blake3Chain);

  GPUCRYPT_FN static uint8_t* node(unsigned index) { return shared_memory() + index * node_size; }

  GPUCRYPT_FN static Unit unit_of(const uint32_t* words) {
    return {{words[0], words[1], words[2], words[3]}};
  }

  template <unsigned Count>
  GPUCRYPT_FN static void load_words(uint32_t* words, const uint8_t* from) {
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < Count; i += 4) {
      const Unit unit = *reinterpret_cast<const Unit*>(from + 4 * i);
      GPUCRYPT_UNROLL
      for (unsigned j = 0; j < 4; ++j) words[i + j] = unit.w[j];
    }
  }

  GPUCRYPT_FN static void set_node(unsigned index, const Blake3Chain& chain) {
    reinterpret_cast<Unit*>(node(index))[0] = unit_of(chain.words);
    reinterpret_cast<Unit*>(node(index))[1] = unit_of(chain.words + 4);
  }

  GPUCRYPT_FN static Blake3Node parent(const Blake3Mode& mode, unsigned left, unsigned right) {
    Words<16> children;
    load_words<8>(children.words, node(left));
    load_words<8>(children.words + 8, node(right));
    return blake3_parent_of(mode, children);
  }

  // Joins `count` nodes in place, up to `tops` (1 or 2) subtrees. Returns where the second is.
  GPUCRYPT_FN static unsigned join_nodes(const Blake3Mode& mode, unsigned count, unsigned tops,
                                         unsigned turn) {
    unsigned width = 1;
    sync_block();
    GPUCRYPT_NO_UNROLL
    for (; width * tops < count; width *= 2, ++turn) {
      // High levels occupy one warp. Taking turns spreads them over the SM's four schedulers.
      const unsigned left = (thread_index() + turn * warp_size) % threads * 2 * width;
      if (left + width < count) set_node(left, parent(mode, left, left + width).next_chain());
      sync_block();
    }
    return width;
  }

  GPUCRYPT_FN static void write_chain(uint8_t* out) {
    if (thread_index() >= node_size / unit_size) return;
    store_unit(out + thread_index() * unit_size, reinterpret_cast<Unit*>(node(0))[thread_index()]);
  }

  GPUCRYPT_FN static void write_digest(const Blake3Node& root, const Params& params) {
    GPUCRYPT_NO_UNROLL
    for (uint64_t i = thread_index(); i * blake3_block_size < params.digest_size; i += threads) {
      const Words<16> block = blake3_output_block(root, i);
      GPUCRYPT_UNROLL
      for (unsigned word = 0; word < 16; word += 4) {
        const uint64_t at = i * blake3_block_size + 4 * word;
        if (at >= params.digest_size) break;
        store_unit(params.out + at, unit_of(block.words + word),
                   smaller<uint64_t>(params.digest_size - at, unit_size));
      }
    }
  }
};

class Blake3Tiles : public Blake3Tree {
  static constexpr unsigned step_size = 2 * blake3_block_size;
  using Reader = RowReader<step_size>;

 public:
  static constexpr unsigned shared_bytes = threads / warp_size * Reader::shared_bytes;

  GPUCRYPT_FN static void run(const Params& params) {
    const bool whole_message = params.digest_size != 0;
    const uint32_t tiles = whole_message ? 1 : divide_up<uint64_t>(params.size, blake3_tile_size);
    for (uint32_t tile = block_index(); tile < tiles; tile += block_count()) {
      const uint8_t* in = params.in + tile * blake3_tile_size;
      unsigned size = smaller<uint64_t>(params.size - tile * blake3_tile_size, blake3_tile_size);
      const unsigned chunks = divide_up(size, blake3_chunk_size);
      // A lone chunk's last block is the root.
      const bool lone = whole_message && chunks <= 1;
      if (lone && size != 0) size = (size - 1) / blake3_block_size * blake3_block_size;

      const uint64_t counter = (params.first_tile + tile) * threads + thread_index();
      const Blake3Chain chain = size == blake3_tile_size && is_aligned(in)
                                    ? whole_chunk(params.mode, in, counter)
                                    : any_chunk(params.mode, in, size, counter, !lone);
      sync_block();
      set_node(thread_index(), chain);
      const unsigned right = join_nodes(params.mode, chunks, whole_message ? 2 : 1, tile);
      if (whole_message) {
        write_digest(lone ? last_block(params, size) : parent(params.mode, 0, right), params);
      } else {
        write_chain(params.out + uint64_t{tile} * node_size);
      }
      sync_block();
    }
    clear_shared_memory<Blake3Tiles>();
  }

 private:
  GPUCRYPT_FN static Reader own_reader() {
    return Reader(shared_memory() + warp_index() * Reader::shared_bytes);
  }

  GPUCRYPT_FN static Blake3Node first_node(const Blake3Mode& mode, uint64_t counter) {
    return {mode.key, {}, low_word(counter), high_word(counter), blake3_block_size, 0};
  }

  // Nearly all of a long message comes this way, which spends almost nothing on loading.
  GPUCRYPT_FN static Blake3Chain whole_chunk(const Blake3Mode& mode, const uint8_t* tile,
                                             uint64_t counter) {
    const uint8_t* in = tile + warp_index() * warp_size * blake3_chunk_size;
    Reader reader = own_reader();
    Blake3Node node = first_node(mode, counter);
    reader.fetch_evenly<blake3_chunk_size>(in);
    GPUCRYPT_NO_UNROLL
    for (unsigned i = 0; i < blake3_chunk_blocks; ++i) {
      if (i % 2 == 0) reader.await();
      load_words<16>(node.block.words, reader.own_row() + i % 2 * blake3_block_size);
      if (i % 2 == 1 && i + 1 < blake3_chunk_blocks) {
        reader.fetch_evenly<blake3_chunk_size>(in += step_size);
      }
      node.flags = mode.flags | blake3_chunk_flags(i, blake3_chunk_blocks);
      node.chain = node.next_chain();
    }
    return node.chain;
  }

  GPUCRYPT_FN static Blake3Chain any_chunk(const Blake3Mode& mode, const uint8_t* tile,
                                           unsigned tile_size, uint64_t counter, bool ends) {
    const auto size_of = [&](unsigned chunk) {
      return smaller(tile_size - smaller(chunk * blake3_chunk_size, tile_size), blake3_chunk_size);
    };
    const unsigned warp_bytes = size_of(warp_index() * warp_size);
    const unsigned size = size_of(thread_index());
    const unsigned blocks = ends ? divide_up(size, blake3_block_size) : 0;
    const uint8_t* in = tile + thread_index() * blake3_chunk_size;
    Reader reader = own_reader();
    Blake3Node node = first_node(mode, counter);
    if (warp_bytes == 0) return node.chain;
    reader.fetch(in, size);
    GPUCRYPT_NO_UNROLL
    for (unsigned at = 0; at < warp_bytes; at += blake3_block_size) {
      const unsigned next = at + blake3_block_size;
      if (at % step_size == 0) reader.await();
      node.block = reader.read<Blake3Serial>(at % step_size);
      if (next % step_size == 0 && next < warp_bytes)
        reader.fetch(in + next, size - smaller(next, size));
      if (at >= size) continue;
      node.size = smaller(size - at, blake3_block_size);
      node.flags = mode.flags | blake3_chunk_flags(at / blake3_block_size, blocks);
      node.chain = node.next_chain();
    }
    return node.chain;
  }

  GPUCRYPT_FN static Blake3Node last_block(const Params& params, unsigned offset) {
    const unsigned index = offset / blake3_block_size;
    Blake3Node root = first_node(params.mode, 0);
    root.size = params.size - offset;
    root.flags = params.mode.flags | blake3_chunk_flags(index, index + 1);
    load_words<8>(root.chain.words, node(0));
    if (thread_index() < blake3_block_size) {
      node(threads)[thread_index()] =
          thread_index() < root.size ? params.in[offset + thread_index()] : 0;
    }
    sync_block();
    load_words<16>(root.block.words, node(threads));
    return root;
  }
};

class Blake3Groups : public Blake3Tree {
 public:
  static constexpr unsigned shared_bytes = blake3_group_size * node_size;

  GPUCRYPT_FN static void run(const Params& params) {
    for (uint64_t group = block_index(); group * shared_bytes < params.size;
         group += block_count()) {
      const uint8_t* in = params.in + group * shared_bytes;
      const unsigned size = smaller<uint64_t>(params.size - group * shared_bytes, shared_bytes);
      for (unsigned at = thread_index() * unit_size; at < size; at += threads * unit_size) {
        copy_async(shared_memory() + at, in + at, unit_size);
      }
      await_copies();
      const unsigned right =
          join_nodes(params.mode, size / node_size, params.digest_size != 0 ? 2 : 1, 0);
      if (params.digest_size != 0) {
        write_digest(parent(params.mode, 0, right), params);
      } else {
        write_chain(params.out + group * node_size);
      }
      sync_block();
    }
    clear_shared_memory<Blake3Groups>();
  }
};

}  // namespace gpucrypt::kernels
