// BLAKE3 of many messages of one size. A thread hashes a chunk, so a block takes several small
// pages at a time, or a large one tile by tile.
#pragma once

#include "kernels/hashes/blake3_tree.h"

namespace gpucrypt::kernels {

class Blake3Pages : public Blake3Tree {
  static constexpr unsigned step_size = 2 * blake3_block_size;
  using Reader = RowReader<step_size>;

  // Behind the readers, finished subtrees of whole tiles wait for their right neighbours.
  static constexpr unsigned stack_levels = 32;
  static constexpr unsigned stack = threads / warp_size * Reader::shared_bytes / node_size;

 public:
  using Params = RowsParams;
  static constexpr unsigned shared_bytes = (stack + stack_levels) * node_size;

  GPUCRYPT_FN static void run(const RowsParams& params) {
    const Pages& pages = params.pages;
    const uint32_t chunks = divide_up<uint64_t>(pages.size, blake3_chunk_size);
    const unsigned team = team_for(pages.size);
    const unsigned rank = thread_index() & (team - 1);
    for (uint32_t first = block_index() * (threads / team); first < pages.count;
         first += block_count() * (threads / team)) {
      const uint32_t page = first + thread_index() / team;
      const uint64_t row = page < pages.count ? pages.index.row_of(page) : pages.index.rows;
      const bool in_range = row < pages.index.rows;
      for (uint32_t done = 0; done < chunks; done += threads) {
        const uint64_t at = smaller(uint64_t{done + rank} * blake3_chunk_size, pages.size);
        const unsigned size = in_range ? smaller<uint64_t>(pages.size - at, blake3_chunk_size) : 0;
        const Blake3Chain chain =
            hash_chunk(pages.in.at(in_range ? row : 0) + at, size, done + rank, pages.size);
        sync_block();
        set_node(thread_index(), chain);
        join_in_teams(team, smaller(chunks - done, threads), chunks <= threads);
        if (chunks > threads && thread_index() == 0) {
          join_tile(done / threads, done + threads >= chunks);
        }
        if (rank == 0 && page < pages.count && done + threads >= chunks) {
          write_digest(pages, page, in_range);
        }
        sync_block();
      }
    }
    clear_shared_memory<Blake3Pages>();
  }

 private:
  // How many threads a page gets.
  GPUCRYPT_FN static unsigned team_for(uint64_t size) {
    unsigned team = 1;
    while (team < threads && uint64_t{team} * blake3_chunk_size < size) team *= 2;
    return team;
  }

  GPUCRYPT_FN static Blake3Chain hash_chunk(const uint8_t* in, unsigned size, uint32_t counter,
                                            uint64_t page_size) {
    const unsigned longest = smaller<uint64_t>(page_size, blake3_chunk_size);
    const unsigned blocks = divide_up(size, blake3_block_size);
    const uint32_t root = page_size <= blake3_chunk_size ? blake3_root : 0;
    Reader reader(shared_memory() + warp_index() * Reader::shared_bytes);
    Blake3Node node = {blake3_iv(), {}, counter, 0, 0, 0};
    reader.fetch(in, size);
    GPUCRYPT_NO_UNROLL
    for (unsigned at = 0; at < longest; at += blake3_block_size) {
      const unsigned next = at + blake3_block_size;
      if (at % step_size == 0) reader.await();
      node.block = reader.read<Blake3Serial>(at % step_size);
      if (next % step_size == 0 && next < longest) {
        reader.fetch(in + next, size - smaller(next, size));
      }
      if (at >= size) continue;
      node.size = smaller(size - at, blake3_block_size);
      node.flags = blake3_chunk_flags(at / blake3_block_size, blocks) | (next >= size ? root : 0);
      node.chain = node.next_chain();
    }
    return node.chain;
  }

  GPUCRYPT_FN static void join(unsigned left, unsigned right, unsigned result, bool is_root) {
    Blake3Node node = parent({blake3_iv(), 0}, left, right);
    node.flags |= is_root ? blake3_root : 0;
    set_node(result, node.next_chain());
  }

  // Each team's first `count` nodes become one, in place of its first.
  GPUCRYPT_FN static void join_in_teams(unsigned team, unsigned count, bool ends_page) {
    sync_block();
    GPUCRYPT_NO_UNROLL
    for (unsigned width = 1; width < count; width *= 2) {
      const unsigned left = thread_index() * 2 * width;
      if (left < threads && (left & (team - 1)) + width < count) {
        join(left, left + width, left, ends_page && 2 * width >= count);
      }
      sync_block();
    }
  }

  // A subtree waits at each level where the tile's number has a one. A tile joins those that it
  // completes, and the last tile all of them.
  GPUCRYPT_FN static void join_tile(uint32_t tile, bool last) {
    unsigned level = 0;
    GPUCRYPT_NO_UNROLL
    for (uint32_t joining = last ? tile : tile & ~(tile + 1); joining != 0; joining /= 2, ++level) {
      if (joining % 2 != 0) join(stack + level, 0, 0, last && joining == 1);
    }
    Blake3Chain chain;
    load_words<8>(chain.words, node(0));
    set_node(stack + level, chain);
  }

  GPUCRYPT_FN static void write_digest(const Pages& pages, uint32_t page, bool in_range) {
    const auto* digest = reinterpret_cast<const Unit*>(node(thread_index()));
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < node_size / unit_size; ++i) {
      store_unit(pages.out.at(page) + i * unit_size, in_range ? digest[i] : Unit{});
    }
    pages.report(page, in_range, true);
  }
};

}  // namespace gpucrypt::kernels
