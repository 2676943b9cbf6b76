#include "src/crypto/signature/slh_dsa/job.h"

#include <algorithm>
#include <cstring>

#include "src/base/error.h"
#include "src/base/thread_pool.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt::slh_dsa {
namespace {

using kernels::slh_dsa::Pass;
using kernels::slh_dsa::Shape;
using Bytes = std::span<const uint8_t>;
using Digest = std::array<uint8_t, kernels::max_digest_size>;

void hash_parts(OpenSslHash& hash, const Algorithm& algorithm, std::initializer_list<Bytes> parts,
                uint8_t* digest) {
  hash.start(algorithm);
  for (const Bytes part : parts) hash.update(part.data(), part.size());
  hash.finish(digest, algorithm.digest_size);
}

// PK.seed in the form that TweakableHash takes.
template <unsigned Count>
void prepare_seed(const Algorithm& algorithm, Bytes seed, kernels::Words<Count>& prepared) {
  if (algorithm.hash->is_extendable) return (void)std::memcpy(&prepared, seed.data(), seed.size());
  std::array<uint8_t, kernels::max_hash_block_size> block{};
  std::ranges::copy(seed, block.begin());
  kernels::HashState state = algorithm.hash->function.initial;
  algorithm.hash->function.absorb_on_host(state, 0, block.data(), algorithm.block_size, false);
  std::memcpy(&prepared, &state, sizeof prepared);
}

// Reads big-endian numbers of any width, up to 64 bits.
class BitReader {
 public:
  explicit BitReader(const uint8_t* bytes) : bytes_(bytes) {}

  uint64_t read(unsigned bits) {
    uint64_t number = 0;
    for (; bits != 0; --bits, ++at_) number = number << 1 | (bytes_[at_ / 8] >> (7 - at_ % 8) & 1);
    return number;
  }

  // The low bits of as many whole bytes as they need.
  uint64_t read_bytes_for(unsigned bits) {
    at_ = (at_ + 7) / 8 * 8 + -bits % 8;
    return read(bits);
  }

 private:
  const uint8_t* bytes_;
  unsigned at_ = 0;
};

}  // namespace

PrivateKey::PrivateKey(const Parameters& parameters, std::span<const uint8_t> bytes)
    : node_size_(parameters.node_size()),
      leaf_hash_(parameters.leaf_hash()),
      node_hash_(parameters.node_hash()) {
  std::copy_n(bytes.begin(), std::min(bytes.size(), bytes_.size()), bytes_.begin());
  if (parameters.is_sha2) hmac_ = HashSpec::hmac(node_hash_, {part(1).data(), node_size_});
}

void PrivateKey::make_randomizer(std::span<const uint8_t> randomness,
                                 std::span<const uint8_t> message, uint8_t* out) const {
  const Bytes key = hmac_ ? Bytes(hmac_->inner_key().data, hmac_->inner_key().size) : part(1);
  OpenSslHash hash;
  Secret<Digest> digest;
  hash_parts(hash, node_hash_, {key, randomness.empty() ? public_seed() : randomness, message},
             digest.data());
  if (hmac_) hmac_->outer_hash(digest.data(), hash);
  std::copy_n(digest.begin(), node_size_, out);
}

Job::Job(const Parameters& parameters, const PrivateKey& key, std::span<const uint8_t> message,
         std::span<const uint8_t> randomness, uint8_t* result)
    : parameters_(&parameters),
      key_(&key),
      message_(message),
      randomness_(randomness),
      result_(result) {
  if (!randomness.empty() && randomness.size() != parameters.node_size()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "this key hedges a signature with {} random bytes, not {}",
         parameters.node_size(), randomness.size());
  }
}

void Job::prepare(std::span<Pass> passes) {
  const bool signs = parameters_->shape.signs();
  if (signs) key_->make_randomizer(randomness_, message_, randomizer_.data());
  const unsigned threads = message_.size() < long_message ? 1 : settings().threads;
  parallel_for(passes.size(), threads, [&](size_t index) {
    Pass& pass = passes[index] = {};
    std::memcpy(&pass.secret_seed, key_->secret_seed().data(), parameters_->node_size());
    prepare_seed(key_->leaf_hash(), key_->public_seed(), pass.leaf_seed);
    prepare_seed(key_->node_hash(), key_->public_seed(), pass.node_seed);
    if (signs) choose_leaves(pass);
  });
}

// H_msg, to the longest length that a parameter set takes of it.
void Job::digest_message(std::span<uint8_t> digest) const {
  const Algorithm& algorithm = key_->node_hash();
  const Bytes randomizer(randomizer_.data(), parameters_->node_size());
  const Bytes seed = key_->public_seed();
  OpenSslHash hash;
  Digest inner;
  hash_parts(hash, algorithm, {randomizer, seed, key_->public_root(), message_},
             parameters_->is_sha2 ? inner.data() : digest.data());
  // SHA-2 goes on with MGF1.
  for (size_t at = 0; parameters_->is_sha2 && at < digest.size(); at += algorithm.digest_size) {
    const uint8_t counter[4] = {0, 0, 0, static_cast<uint8_t>(at / algorithm.digest_size)};
    hash_parts(hash, algorithm, {randomizer, seed, {inner.data(), algorithm.digest_size}, counter},
               &digest[at]);
  }
}

void Job::choose_leaves(Pass& pass) const {
  const Shape& shape = parameters_->shape;
  Digest digest;
  digest_message(digest);
  BitReader reader(digest.data());
  for (unsigned i = 0; i < shape.fors_trees; ++i) {
    pass.fors_leaf[i] = reader.read(shape.fors_height);
  }
  pass.tree[0] = reader.read_bytes_for((shape.layers - 1) * shape.tree_height);
  pass.leaf[0] = reader.read_bytes_for(shape.tree_height);
  for (unsigned layer = 1; layer < shape.layers; ++layer) {
    pass.tree[layer] = pass.tree[layer - 1] >> shape.tree_height;
    pass.leaf[layer] = pass.tree[layer - 1] % (1U << shape.tree_height);
  }
}

bool Job::release(const uint32_t* first, const uint32_t* second) const {
  const Shape& shape = parameters_->shape;
  const size_t size = shape.output_words() * sizeof(uint32_t);
  // Where the passes differ is no secret.
  if (std::memcmp(first, second, size) != 0) return false;
  const size_t before = shape.signs() ? parameters_->node_size() : 0;
  std::memcpy(std::copy_n(randomizer_.begin(), before, result_), first, size);
  return true;
}

}  // namespace gpucrypt::slh_dsa
