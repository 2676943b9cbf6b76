// SLH-DSA's functions PRF, F, H and T (FIPS 205, section 11). Each hashes PK.seed, an address and
// some nodes, and keeps the first node's worth.
#pragma once

#include "kernels/hashes/hash.h"
#include "kernels/hashes/wide_word.h"
#include "kernels/platform/unroll.h"

namespace gpucrypt::kernels::slh_dsa {

enum class AddressType : uint32_t {
  wots_hash,
  wots_public_key,
  tree,
  fors_tree,
  fors_roots,
  wots_prf,
  fors_prf,
};

struct Address {
  uint32_t layer;
  uint64_t tree;
  AddressType type;
  uint32_t key_pair;
  uint32_t chain_or_level;
  uint32_t index;  // along that chain or level
};

// `Hash` is a traits type of hash.h: one of SHA-2, or SHAKE256. Nodes have its order of bytes.
// It may also have digest_each(blocks, digests), for several messages of one block.
template <class Hash, unsigned NodeWords>
class TweakableHash {
  using State = typename Hash::State;
  using Block = typename Hash::Block;

  // SHA-2 has absorbed a block for PK.seed, and takes a compressed address of 5.5 words.
  static constexpr bool is_sha2 = Hash::big_endian;
  static constexpr unsigned absorbed = is_sha2 ? sizeof(Block) : 0;
  static constexpr unsigned head_size = is_sha2 ? 22 : 4 * NodeWords + 32;
  static constexpr unsigned head_words = (head_size + 3) / 4;
  static constexpr unsigned seed_words = is_sha2 ? State::count : NodeWords;

 public:
  using Node = Words<NodeWords>;

  // Turns a word of memory into a word of a node, or back.
  GPUCRYPT_FN static uint32_t reordered(uint32_t word) { return reorder<Hash>(word); }

  GPUCRYPT_FN explicit TweakableHash(const uint32_t* seed) {
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < seed_words; ++i) seed_[i] = reordered(seed[i]);
  }

  // Replaces each node by its hash.
  template <unsigned Count>
  GPUCRYPT_FN void apply(const Array<Address, Count>& addresses, Array<Node, Count>& nodes) const {
    Array<Block, Count> blocks;
    constexpr bool has_vectors = requires { Hash::digest_each(blocks, nodes); };
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      blocks[i] = block(0, addresses[i], NodeWords, [&](unsigned word) { return nodes[i][word]; });
    }
    if constexpr (has_vectors) {
      Hash::digest_each(blocks, nodes);
    } else {
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < Count; ++i) nodes[i] = of_block<NodeWords>(blocks[i]);
    }
  }

  GPUCRYPT_FN Node of_pair(const Address& address, const uint32_t* pair) const {
    Block only = block(0, address, 2 * NodeWords, [&](unsigned i) { return pair[i]; });
    return of_block<2 * NodeWords>(only);
  }

  // The nodes' words are `stride` apart.
  GPUCRYPT_FN Node of_many(const Address& address, const uint32_t* first, uint32_t stride,
                           uint32_t nodes) const {
    const uint32_t words = nodes * NodeWords;
    const auto source = [&](unsigned i) { return first[i * stride]; };
    State state = start();
    GPUCRYPT_NO_UNROLL
    for (uint32_t number = 0; number < blocks_for(words); ++number) {
      Block next = block(number, address, words, source);
      Hash::absorb(state, next, position(number, words));
    }
    return truncated(state);
  }

 private:
  GPUCRYPT_FN static constexpr uint32_t blocks_for(uint32_t words) {
    return divide_up<uint32_t>(head_size + 4 * words + Hash::least_padding, sizeof(Block));
  }

  GPUCRYPT_FN static Position position(uint32_t number, uint32_t words) {
    return {.offset = absorbed + number * sizeof(Block),
            .message_size = absorbed + head_size + 4 * words,
            .last = number + 1 == blocks_for(words),
            .stack = nullptr};
  }

  template <unsigned InputWords>
  GPUCRYPT_FN Node of_block(Block& only) const {
    static_assert(blocks_for(InputWords) == 1);
    State state = start();
    Hash::absorb(state, only, position(0, InputWords));
    return truncated(state);
  }

  GPUCRYPT_FN State start() const {
    if constexpr (is_sha2) return seed_;
    return {};
  }

  GPUCRYPT_FN static Node truncated(const State& state) {
    Node node;
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < NodeWords; ++i) node[i] = state[i];
    return node;
  }

  // What comes before the nodes.
  GPUCRYPT_FN Words<head_words> head(const Address& address) const {
    const uint32_t high = high_word(address.tree);
    const uint32_t low = low_word(address.tree);
    const auto type = static_cast<uint32_t>(address.type);
    if constexpr (is_sha2) {
      // A key pair and a chain or level are numbered in less than 16 bits.
      return {{address.layer << 24 | high >> 8, high << 24 | low >> 8, low << 24 | type << 16,
               address.key_pair << 16, address.chain_or_level << 16 | address.index >> 16,
               address.index << 16}};
    } else {
      const Words<8> fields = {{address.layer, 0, high, low, type, address.key_pair,
                                address.chain_or_level, address.index}};
      Words<head_words> words;
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < NodeWords; ++i) words[i] = seed_[i];
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < fields.count; ++i) words[NodeWords + i] = byte_swap(fields[i]);
      return words;
    }
  }

  // Block `number` of the head, `words` words from `source`, and the padding.
  template <class Source>
  GPUCRYPT_FN Block block(uint32_t number, const Address& address, uint32_t words,
                          const Source& source) const {
    // Indexes within the head wrap around, and so give zeros.
    const auto padded = [&](uint32_t i) -> uint32_t {
      if (i < words) return source(i);
      return i == words ? uint32_t{Hash::marker} << (is_sha2 ? 24 : 0) : 0;
    };
    const uint32_t first = number * Block::count - head_words;
    const Words<head_words> leading = head(address);
    Block made;
    uint32_t current = padded(first);
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < Block::count; ++i) {
      const uint32_t next = padded(first + i + 1);
      made[i] = is_sha2 ? current << 16 | next >> 16 : current;
      if (i < head_words && number == 0) made[i] |= leading[i];
      current = next;
    }
    return made;
  }

  Words<seed_words> seed_;
};

// The hashes of the parameter sets with one family and size of node. `ForChains` is `ForLeaves`,
// perhaps in a form that is longer and quicker.
template <unsigned NodeWords, class ForLeaves, class ForNodes = ForLeaves,
          class ForChains = ForLeaves>
struct Suite {
  static constexpr unsigned node_words = NodeWords;
  using LeafHash = TweakableHash<ForLeaves, NodeWords>;
  using NodeHash = TweakableHash<ForNodes, NodeWords>;
  using ChainHash = TweakableHash<ForChains, NodeWords>;
};

}  // namespace gpucrypt::kernels::slh_dsa
