// SLH-DSA's parameter sets (FIPS 205, table 2).
#pragma once

#include "kernels/signatures/slh_dsa/pass.h"
#include "src/algorithms/algorithm.h"
#include "src/algorithms/signature_rows.h"

namespace gpucrypt::slh_dsa {

inline constexpr size_t max_node_size = 4 * kernels::slh_dsa::max_node_words;

struct Parameters {
  kernels::slh_dsa::Shape shape;
  bool is_sha2;
  const kernels::Kernel* kernel;

  // The standard's n.
  size_t node_size() const { return sizeof(uint32_t) * shape.node_words; }
  size_t signature_size() const { return node_size() * (1 + shape.signature_nodes()); }

  // What F and PRF are made of, and what the other functions are.
  const Algorithm& leaf_hash() const;
  const Algorithm& node_hash() const;

  // For making a key: the top tree alone.
  Parameters top_layer() const;
};

// Throws unless the algorithm is one of SLH-DSA's.
const Parameters& parameters_of(const SignatureAlgorithm& algorithm);

}  // namespace gpucrypt::slh_dsa
