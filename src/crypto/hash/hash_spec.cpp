#include "src/core/hash/recipe.h"

#include "src/core/hash/blake3_stream.h"
#include "src/core/hash/blake3_work.h"

namespace gpucrypt {

using kernels::Ending;

Recipe Recipe::digest(const Algorithm& algorithm) {
  Recipe recipe(algorithm);
  recipe.kernel_.start = algorithm.hash->function.initial;
  recipe.kernel_.ending = Ending::digest;
  recipe.kernel_.output_size = algorithm.digest_size;
  return recipe;
}

Recipe Recipe::hmac(const Algorithm& algorithm, const Input& key) {
  const kernels::HashFunction& function = algorithm.hash->function;
  const size_t block_size = function.block_size;
  Recipe recipe = digest(algorithm);
  KeyBlock padded;
  if (key.size > block_size) {
    OpensslHash scratch;
    recipe.hash_on_cpu({}, key, padded.data(), scratch);
  } else {
    std::copy_n(key.data, key.size, padded.data());
  }
  for (size_t i = 0; i < block_size; ++i) {
    recipe.inner_key_[i] = padded[i] ^ 0x36;
    recipe.outer_key_[i] = padded[i] ^ 0x5c;
  }

  kernels::RowRecipe& kernel = recipe.kernel_;
  kernel.ending = Ending::hmac;
  kernel.absorbed = block_size;
  kernel.outer = kernel.ended = function.initial;
  function.absorb_on_host(kernel.start, 0, recipe.inner_key_.data(), block_size, false);
  function.absorb_on_host(kernel.outer, 0, recipe.outer_key_.data(), block_size, false);
  function.absorb_on_host(kernel.ended, 0, recipe.inner_key_.data(), block_size, true);
  return recipe;
}

Recipe Recipe::continuing(const Algorithm& algorithm, const kernels::HashState& state,
                          uint64_t absorbed, bool last) {
  Recipe recipe(algorithm);
  recipe.continuing_ = true;
  recipe.kernel_.start = state;
  recipe.kernel_.absorbed = absorbed;
  recipe.kernel_.ending = last ? Ending::digest : Ending::none;
  recipe.kernel_.output_size = last ? algorithm.digest_size : algorithm.hash->function.state_size;
  return recipe;
}

void Recipe::run_on_cpu(const Input& row, uint8_t* out, OpensslHash& scratch) const {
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

void Recipe::outer_hash(uint8_t* digest, OpensslHash& scratch) const {
  hash_on_cpu({outer_key_.data(), algorithm_->block_size}, {digest, output_size()}, digest,
              scratch);
}

void Recipe::hash_on_cpu(const Input& prefix, const Input& row, uint8_t* digest,
                         OpensslHash& scratch) const {
  if (!algorithm_->hash->is_tree) {
    scratch.start(*algorithm_);
    if (prefix.size != 0) scratch.update(prefix.data, prefix.size);
    scratch.update(row.data, row.size);
    scratch.finish(digest, output_size());
  } else if (prefix.size == 0) {
    blake3_on_cpu(row.data, row.size, digest, output_size());
  } else {
    Blake3Stream stream(nullptr);
    stream.update(prefix, {});
    stream.update(row, {});
    stream.finish(digest, output_size());
  }
}

}  // namespace gpucrypt
