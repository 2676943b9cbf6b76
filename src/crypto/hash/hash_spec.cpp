#include "src/crypto/hash/hash_spec.h"

#include "src/crypto/hash/tree_hash.h"

namespace gpucrypt {

using kernels::Ending;

HashSpec HashSpec::digest(const Algorithm& algorithm) {
  HashSpec spec(algorithm);
  spec.kernel_.start = algorithm.hash->function.initial;
  spec.kernel_.ending = Ending::digest;
  spec.kernel_.output_size = algorithm.digest_size;
  return spec;
}

HashSpec HashSpec::hmac(const Algorithm& algorithm, const Input& key) {
  const kernels::HashFunction& function = algorithm.hash->function;
  const size_t block_size = function.block_size;
  HashSpec spec = digest(algorithm);
  KeyBlock padded;
  if (key.size > block_size) {
    OpenSslHash scratch;
    spec.hash_on_cpu({}, key, padded.data(), scratch);
  } else {
    std::copy_n(key.data, key.size, padded.data());
  }
  for (size_t i = 0; i < block_size; ++i) {
    spec.inner_key_[i] = padded[i] ^ 0x36;
    spec.outer_key_[i] = padded[i] ^ 0x5c;
  }

  kernels::RowSpec& kernel = spec.kernel_;
  kernel.ending = Ending::hmac;
  kernel.absorbed = block_size;
  kernel.outer = kernel.ended = function.initial;
  function.absorb_on_host(kernel.start, 0, spec.inner_key_.data(), block_size, false);
  function.absorb_on_host(kernel.outer, 0, spec.outer_key_.data(), block_size, false);
  function.absorb_on_host(kernel.ended, 0, spec.inner_key_.data(), block_size, true);
  return spec;
}

HashSpec HashSpec::continuing(const Algorithm& algorithm, const kernels::HashState& state,
                              uint64_t absorbed, bool last) {
  HashSpec spec(algorithm);
  spec.continuing_ = true;
  spec.kernel_.start = state;
  spec.kernel_.absorbed = absorbed;
  spec.kernel_.ending = last ? Ending::digest : Ending::none;
  spec.kernel_.output_size = last ? algorithm.digest_size : algorithm.hash->function.state_size;
  return spec;
}

void HashSpec::run_on_cpu(const Input& row, uint8_t* out, OpenSslHash& scratch) const {
  if (continuing_) {
    Secret<kernels::HashState> state = kernel_.start;
    algorithm_->hash->function.absorb_on_host(state, kernel_.absorbed, row.data, row.size,
                                              kernel_.ending != Ending::none);
    std::memcpy(out, state.words, output_size());
    return;
  }
  hash_on_cpu(is_hmac() ? inner_key() : Input{}, row, out, scratch);
  if (is_hmac()) outer_hash(out, scratch);
}

void HashSpec::outer_hash(uint8_t* digest, OpenSslHash& scratch) const {
  hash_on_cpu({outer_key_.data(), algorithm_->block_size}, {digest, output_size()}, digest,
              scratch);
}

void HashSpec::hash_on_cpu(const Input& prefix, const Input& row, uint8_t* digest,
                           OpenSslHash& scratch) const {
  const TreeHash* tree = algorithm_->hash->tree;
  if (tree == nullptr) {
    scratch.start(*algorithm_);
    if (prefix.size != 0) scratch.update(prefix.data, prefix.size);
    scratch.update(row.data, row.size);
    scratch.finish(digest, output_size());
  } else if (prefix.size == 0) {
    tree->digest_on_cpu(row.data, row.size, digest, output_size());
  } else {
    const auto stream = tree->begin(nullptr);
    stream->update(prefix, {});
    stream->update(row, {});
    stream->finish(digest, output_size());
  }
}

}  // namespace gpucrypt
