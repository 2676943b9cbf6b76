// SLH-DSA's signing and key generation (FIPS 205, sections 5 to 9), for the GPU and the CPU.
//
// The standard signs one layer after another. But which trees and leaves sign is known from the
// message's digest, so all the layers are computed side by side. Only the choice of a value from
// each signing chain waits for the root below, and those chains keep all their values.
#pragma once

#include "kernels/signatures/slh_dsa/pass.h"
#include "kernels/signatures/slh_dsa/tweakable_hash.h"

namespace gpucrypt::kernels::slh_dsa {

// Room for a level of a tile, and for the next.
template <class Suite>
inline constexpr unsigned level_buffer_words = (tile_nodes + tile_nodes / 2) * Suite::node_words;

// A `Team` is whoever does one tile. It has:
//   for_each(count, body)   calls body(0) to body(count - 1), and returns when all are done
//   width                   how many chains or FORS leaves one call takes: 1, 2, 4 or 8
//   levels()                level_buffer_words of memory, which is never given a secret
template <class Suite, class Team>
class Tile {
 public:
  // Tiles are numbered so that those of FORS, which take longest, come first in every pass.
  GPUCRYPT_FN static void run(const StageParams& params, uint32_t number, const Team& team) {
    const Tile tile(params, params.passes[number % params.pass_count], team);
    tile.run_stage(params.stage, number / params.pass_count);
  }

 private:
  static constexpr uint32_t node_words = Suite::node_words;
  static constexpr uint32_t message_digits = 8 * node_words;
  static constexpr uint32_t chains_per_leaf = message_digits + checksum_digits;
  static constexpr uint32_t width = Team::width;
  using Node = Words<node_words>;
  using Nodes = Array<Node, width>;
  using Addresses = Array<Address, width>;
  using LeafHash = typename Suite::LeafHash;
  using NodeHash = typename Suite::NodeHash;
  using ChainHash = typename Suite::ChainHash;

  // A row of trees, whose nodes are numbered along each level from the first tree to the last.
  struct Forest {
    bool is_fors;
    uint32_t trees;
    uint32_t height;
  };

  GPUCRYPT_FN Tile(const StageParams& params, const Pass& pass, const Team& team)
      : shape_(params.shape),
        layout_(params.layout),
        pass_(pass),
        scratch_(pass.scratch),
        team_(team) {}

  GPUCRYPT_FN void run_stage(Stage stage, uint32_t tile) const {
    switch (stage) {
      case Stage::chains:
        if (tile < shape_.fors_tiles()) return start_fors(tile);
        return share<tile_threads / width>(tile - shape_.fors_tiles(), shape_.chains() / width,
                                           [&](uint32_t i) { walk_chains(i * width); });
      case Stage::leaves:
        if (shape_.signs() && tile-- == 0) return finish_fors();
        return share<tile_threads>(tile, shape_.leaves(), [&](uint32_t i) { make_leaf(i); });
      case Stage::trees:
        return climb({false, shape_.layers, shape_.tree_height}, tile, 0, shape_.tree_height,
                     layout_.roots + node_words, reader_of(layout_.leaves));
      case Stage::output:
        return share<tile_output_words>(tile, shape_.output_words(), [&](uint32_t i) {
          pass_.output[i] = NodeHash::reordered(output_node(i / node_words)[i % node_words]);
        });
    }
  }

  // One tile's part of `count` things.
  template <uint32_t Size, class Body>
  GPUCRYPT_FN void share(uint32_t tile, uint32_t count, const Body& body) const {
    team_.for_each(smaller(count - tile * Size, Size), [&](uint32_t i) { body(tile * Size + i); });
  }

  GPUCRYPT_FN Node& node_at(uint32_t region, uint32_t index) const {
    return reinterpret_cast<Node*>(scratch_ + region)[index];
  }

  GPUCRYPT_FN auto reader_of(uint32_t region) const {
    return [this, region](uint32_t index) { return Array<Node, 1>{{node_at(region, index)}}; };
  }

  template <uint32_t Count = width, class Body>
  GPUCRYPT_FN static void for_lanes(const Body& body) {
    GPUCRYPT_UNROLL
    for (uint32_t lane = 0; lane < Count; ++lane) body(lane);
  }

  // The secret values at these addresses, whose type then becomes `next`.
  GPUCRYPT_FN Nodes prf(Addresses& addresses, AddressType next) const {
    Node seed;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < node_words; ++i) seed[i] = LeafHash::reordered(pass_.secret_seed[i]);
    Nodes nodes;
    for_lanes([&](uint32_t lane) { nodes[lane] = seed; });
    LeafHash(pass_.leaf_seed.words).apply(addresses, nodes);
    for_lanes([&](uint32_t lane) { addresses[lane].type = next; });
    return nodes;
  }

  // ---- WOTS+ ----

  GPUCRYPT_FN Address wots_address(AddressType type, uint32_t leaf, uint32_t chain) const {
    const uint32_t layer = leaf >> shape_.tree_height;
    const uint32_t key_pair = leaf - (layer << shape_.tree_height);
    return {shape_.first_layer + layer, pass_.tree[layer], type, key_pair, chain, 0};
  }

  GPUCRYPT_FN Node* values_of(uint32_t layer, uint32_t chain) const {
    return &node_at(layout_.chain_values, (layer * chains_per_leaf + chain) * chain_length);
  }

  // Neighbours take the same chain of neighbouring leaves, and so write neighbouring words.
  GPUCRYPT_FN void walk_chains(uint32_t first) const {
    const uint32_t leaves = shape_.leaves();
    const uint32_t chain = first / leaves;
    const uint32_t leaf = first % leaves;
    const uint32_t layer = leaf >> shape_.tree_height;
    Addresses addresses;
    for_lanes([&](uint32_t lane) {
      addresses[lane] = wots_address(AddressType::wots_prf, leaf + lane, chain);
    });
    const uint32_t signing_lane = pass_.leaf[layer] - addresses[0].key_pair;
    Node* values = values_of(layer, chain);

    Nodes nodes = prf(addresses, AddressType::wots_hash);
    const auto keep = [&](uint32_t step) {
      if (signing_lane < width) values[step] = nodes[signing_lane % width];
    };
    keep(0);
    const ChainHash hash(pass_.leaf_seed.words);
    GPUCRYPT_NO_UNROLL
    for (uint32_t step = 0; step + 1 < chain_length; ++step) {
      // The remainder tells the compiler that the index's top half is zero.
      for_lanes([&](uint32_t lane) { addresses[lane].index = step % chain_length; });
      hash.apply(addresses, nodes);
      keep(step + 1);
    }
    uint32_t* ends = scratch_ + layout_.chain_ends + chain * node_words * leaves + leaf;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < node_words; ++i) {
      for_lanes([&](uint32_t lane) { ends[i * leaves + lane] = nodes[lane][i]; });
    }
  }

  GPUCRYPT_FN void make_leaf(uint32_t leaf) const {
    node_at(layout_.leaves, leaf) =
        NodeHash(pass_.node_seed.words)
            .of_many(wots_address(AddressType::wots_public_key, leaf, 0),
                     scratch_ + layout_.chain_ends + leaf, shape_.leaves(), chains_per_leaf);
  }

  // Which of a chain's values signs `message`.
  GPUCRYPT_FN static uint32_t digit_of(const Node& message, uint32_t chain) {
    if (chain < message_digits) {
      const uint32_t word = byte_swap(NodeHash::reordered(message[chain / 8]));
      return word >> (28 - 4 * (chain % 8)) & 15;
    }
    uint32_t checksum = 0;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < node_words; ++i) {
      const uint32_t rest = ~message[i];
      checksum = dot_bytes((rest & 0x0f0f0f0f) + (rest >> 4 & 0x0f0f0f0f), 0x01010101, checksum);
    }
    return checksum >> 4 * (chains_per_leaf - 1 - chain) & 15;
  }

  // ---- FORS ----

  GPUCRYPT_FN Forest fors() const { return {true, shape_.fors_trees, shape_.fors_height}; }

  GPUCRYPT_FN Address fors_address(AddressType type, uint32_t level, uint32_t index) const {
    return {0, pass_.tree[0], type, pass_.leaf[0], level, index};
  }

  GPUCRYPT_FN Nodes fors_leaves(uint32_t first) const {
    Addresses addresses;
    for_lanes([&](uint32_t lane) {
      addresses[lane] = fors_address(AddressType::fors_prf, 0, first + lane);
    });
    Nodes nodes = prf(addresses, AddressType::fors_tree);
    const uint32_t tree = first >> shape_.fors_height;
    const uint32_t signing_lane = (tree << shape_.fors_height) + pass_.fors_leaf[tree] - first;
    if (signing_lane < width) {
      node_at(layout_.draft, tree * (1 + shape_.fors_height)) = nodes[signing_lane % width];
    }
    LeafHash(pass_.leaf_seed.words).apply(addresses, nodes);
    return nodes;
  }

  GPUCRYPT_FN void start_fors(uint32_t tile) const {
    climb(fors(), tile, 0, shape_.fors_middle(), layout_.fors_middle,
          [&](uint32_t first) { return fors_leaves(first); });
  }

  GPUCRYPT_FN void finish_fors() const {
    const uint32_t middle = shape_.fors_middle();
    const uint32_t nodes = shape_.fors_trees << (shape_.fors_height - middle);
    GPUCRYPT_NO_UNROLL
    for (uint32_t tile = 0; tile * tile_nodes < nodes; ++tile) {
      climb(fors(), tile, middle, shape_.fors_height, layout_.fors_roots,
            reader_of(layout_.fors_middle));
    }
    team_.for_each(1, [&](uint32_t /*only*/) {
      node_at(layout_.roots, 0) = NodeHash(pass_.node_seed.words)
                                      .of_many(fors_address(AddressType::fors_roots, 0, 0),
                                               scratch_ + layout_.fors_roots, 1, shape_.fors_trees);
    });
  }

  // ---- Trees of both kinds ----

  GPUCRYPT_FN Address node_address(const Forest& forest, uint32_t level, uint32_t index) const {
    if (forest.is_fors) return fors_address(AddressType::fors_tree, level, index);
    const uint32_t layer = index >> (forest.height - level);
    const uint32_t within = index - (layer << (forest.height - level));
    return {shape_.first_layer + layer, pass_.tree[layer], AddressType::tree, 0, level, within};
  }

  // Puts a node in the signature if it is on its tree's authentication path.
  GPUCRYPT_FN void offer(const Forest& forest, uint32_t level, uint32_t index,
                         const Node& node) const {
    const uint32_t tree = index >> (forest.height - level);
    const uint32_t leaf = forest.is_fors ? pass_.fors_leaf[tree] : pass_.leaf[tree];
    if (level == forest.height || (index ^ 1) != ((tree << forest.height) + leaf) >> level) return;
    const uint32_t path = forest.is_fors
                              ? tree * (1 + forest.height) + 1
                              : shape_.fors_nodes() + tree * shape_.layer_nodes() + chains_per_leaf;
    node_at(layout_.draft, path + level) = node;
  }

  // From a tile of level `from` to level `to`, in the region `top`. `source` gives an array of the
  // first level's nodes, from an index on.
  template <class Source>
  GPUCRYPT_FN void climb(const Forest& forest, uint32_t tile, uint32_t from, uint32_t to,
                         uint32_t top, const Source& source) const {
    const uint32_t first = tile * tile_nodes;
    const uint32_t count =
        smaller((forest.trees << (forest.height - from)) - first, uint32_t{tile_nodes});
    const auto row = [&](uint32_t level) {
      return reinterpret_cast<Node*>(team_.levels()) + (level - from) % 2 * tile_nodes;
    };
    const auto keep = [&](uint32_t level, uint32_t i, const Node& node) {
      const uint32_t index = (first >> (level - from)) + i;
      offer(forest, level, index, node);
      if (level == to) {
        node_at(top, index) = node;
      } else {
        row(level)[i] = node;
      }
    };
    constexpr uint32_t given = decltype(source(0))::count;
    team_.for_each(count / given, [&](uint32_t i) {
      const auto nodes = source(first + i * given);
      for_lanes<given>([&](uint32_t lane) { keep(from, i * given + lane, nodes[lane]); });
    });
    GPUCRYPT_NO_UNROLL
    for (uint32_t level = from + 1; level <= to; ++level) {
      team_.for_each(count >> (level - from), [&](uint32_t i) {
        const Address address = node_address(forest, level, (first >> (level - from)) + i);
        const NodeHash hash(pass_.node_seed.words);
        keep(level, i, hash.of_pair(address, reinterpret_cast<uint32_t*>(row(level - 1) + 2 * i)));
      });
    }
  }

  // ---- The result ----

  GPUCRYPT_FN const Node& output_node(uint32_t index) const {
    if (!shape_.signs()) return node_at(layout_.roots, shape_.layers);
    if (index >= shape_.fors_nodes()) {
      const uint32_t layer = (index - shape_.fors_nodes()) / shape_.layer_nodes();
      const uint32_t chain = (index - shape_.fors_nodes()) % shape_.layer_nodes();
      if (chain < chains_per_leaf) {
        return values_of(layer, chain)[digit_of(node_at(layout_.roots, layer), chain)];
      }
    }
    return node_at(layout_.draft, index);
  }

  const Shape& shape_;
  const Layout& layout_;
  const Pass& pass_;
  uint32_t* scratch_;
  const Team& team_;
};

}  // namespace gpucrypt::kernels::slh_dsa
