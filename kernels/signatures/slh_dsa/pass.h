// What the host tells an SLH-DSA kernel (FIPS 205).
//
// A *pass* computes one signature from the seed. It has four stages, each of which needs all of the
// one before. A stage is cut into *tiles*, which need nothing of each other.
#pragma once

#include "kernels/hashes/hash.h"

namespace gpucrypt::kernels::slh_dsa {

// Every parameter set has w = 16 values in a WOTS+ chain, and so three digits of checksum.
inline constexpr unsigned chain_length = 16;
inline constexpr unsigned checksum_digits = 3;

inline constexpr unsigned max_node_words = 8;
inline constexpr unsigned max_layers = 22;
inline constexpr unsigned max_fors_trees = 35;

// A tile has this many chains, or WOTS+ public keys. It is a warp for each of an SM's schedulers.
inline constexpr unsigned tile_threads = 128;

// A tile of a tree starts from this many nodes, which is all the leaves of the tallest XMSS tree.
inline constexpr unsigned tile_height = 9;
inline constexpr unsigned tile_nodes = 1U << tile_height;

inline constexpr unsigned tile_output_words = 2 * tile_threads;

enum class Stage : uint32_t {
  chains,  // every WOTS+ chain, and the lower levels of FORS
  leaves,  // the WOTS+ public keys, and the rest of FORS
  trees,   // the XMSS trees
  output,  // each layer signs the root below it
};

inline constexpr Stage stages[] = {Stage::chains, Stage::leaves, Stage::trees, Stage::output};

// A parameter set; or its top layer with no FORS trees, whose root is the public key's. Every tree
// has at least eight leaves.
struct Shape {
  uint32_t node_words;  // n / 4
  uint32_t first_layer;
  uint32_t layers;       // d
  uint32_t tree_height;  // h'
  uint32_t fors_trees;   // k
  uint32_t fors_height;  // a

  GPUCRYPT_FN constexpr bool signs() const { return fors_trees != 0; }
  GPUCRYPT_FN constexpr uint32_t chains_per_leaf() const {
    return 8 * node_words + checksum_digits;
  }
  GPUCRYPT_FN constexpr uint32_t leaves() const { return layers << tree_height; }
  GPUCRYPT_FN constexpr uint32_t chains() const { return leaves() * chains_per_leaf(); }

  // The level of FORS that the first stage reaches.
  GPUCRYPT_FN constexpr uint32_t fors_middle() const {
    return fors_height < tile_height ? fors_height : tile_height;
  }
  GPUCRYPT_FN constexpr uint32_t fors_tiles() const {
    return divide_up(fors_trees << fors_height, uint32_t{tile_nodes});
  }

  // The parts of a signature, in nodes. A pass leaves out the randomizer that comes first.
  GPUCRYPT_FN constexpr uint32_t fors_nodes() const { return fors_trees * (1 + fors_height); }
  GPUCRYPT_FN constexpr uint32_t layer_nodes() const { return chains_per_leaf() + tree_height; }
  GPUCRYPT_FN constexpr uint32_t signature_nodes() const {
    return fors_nodes() + layers * layer_nodes();
  }

  GPUCRYPT_FN constexpr uint32_t output_words() const {
    return (signs() ? signature_nodes() : 1) * node_words;
  }

  GPUCRYPT_FN constexpr uint32_t tiles(Stage stage) const {
    switch (stage) {
      case Stage::chains:
        return fors_tiles() + divide_up(chains(), uint32_t{tile_threads});
      case Stage::leaves:
        return (signs() ? 1 : 0) + divide_up(leaves(), uint32_t{tile_threads});
      case Stage::trees:
        return divide_up(leaves(), uint32_t{tile_nodes});
      default:
        return divide_up(output_words(), uint32_t{tile_output_words});
    }
  }
};

// Where the stages leave nodes for each other, in words from the start of a pass's scratch.
struct Layout {
  constexpr explicit Layout(const Shape& shape) {
    const auto take = [&](uint32_t nodes) {
      const uint32_t start = words;
      words += divide_up(nodes * shape.node_words, uint32_t{warp_size}) * warp_size;
      return start;
    };
    chain_ends = take(shape.chains());
    chain_values = take(shape.layers * shape.chains_per_leaf() * chain_length);
    leaves = take(shape.leaves());
    fors_middle = take(shape.fors_trees << (shape.fors_height - shape.fors_middle()));
    fors_roots = take(shape.fors_trees);
    roots = take(1 + shape.layers);
    draft = take(shape.signature_nodes());
  }

  uint32_t chain_ends = 0;    // a row of all the leaves, for each word of each chain
  uint32_t chain_values = 0;  // every value of the chains that sign
  uint32_t leaves = 0;
  uint32_t fors_middle = 0;
  uint32_t fors_roots = 0;
  uint32_t roots = 0;  // the FORS public key, and then each layer's root
  uint32_t draft = 0;  // the signature, with gaps for its WOTS+ parts
  uint32_t words = 0;  // in all
};

// Seeds are as they lie in memory. For SHA-2, PK.seed is given as the state after its block.
struct Pass {
  uint32_t* scratch;
  uint32_t* output;
  Words<max_node_words> secret_seed;
  Words<8> leaf_seed;   // for F and PRF
  Words<16> node_seed;  // for H and T

  // What signs: a tree and its leaf in each layer, and a leaf of each FORS tree.
  Array<uint64_t, max_layers> tree;
  Array<uint16_t, max_layers> leaf;
  Array<uint16_t, max_fors_trees> fors_leaf;
};

// One stage of any number of passes.
struct StageParams {
  Shape shape;
  Layout layout;
  Stage stage;
  uint32_t pass_count;
  const Pass* passes;

  GPUCRYPT_FN constexpr uint32_t tiles() const { return pass_count * shape.tiles(stage); }
};

}  // namespace gpucrypt::kernels::slh_dsa
