#include "src/crypto/hash/openssl_state.h"

#include <algorithm>
#include <cstring>

#include "src/base/error.h"
#include "src/base/secret.h"

namespace gpucrypt {
namespace {

// A serialized state starts with a label that has its version. All its numbers are little-endian.
struct Layout {
  std::string_view label;
  size_t state_offset;

  // SHA-2's words are big-endian in a HashState, and the message's length in bits follows them. 0
  // for Keccak, which has neither.
  size_t word_size;
};

constexpr Layout layouts[] = {{"SHA256v1", 16, 4}, {"SHA512v1", 16, 8}, {"KECCAKv1", 56, 0}};

void write_state(const Layout& layout, const kernels::HashState& state, size_t state_size,
                 uint64_t absorbed, uint8_t* serialized) {
  uint8_t* words = serialized + layout.state_offset;
  std::memcpy(words, state.words, state_size);
  if (layout.word_size == 0) return;
  for (size_t at = 0; at < state_size; at += layout.word_size)
    std::reverse(words + at, words + at + layout.word_size);
  const uint64_t bits = 8 * absorbed;
  std::memcpy(words + state_size, &bits, sizeof bits);
}

}  // namespace

OpenSslHash openssl_hash_at(const Algorithm& algorithm, const kernels::HashState& state,
                            uint64_t absorbed) {
  OpenSslHash hash;
  hash.start(algorithm);
  OpenSslContext& context = hash.context();
  // OpenSSL writes an empty message, so only what blocks change is ours to fill in.
  Secret<std::array<uint8_t, 1024>> serialized;
  size_t size = serialized.size();
  context.check(context.serialize(serialized.data(), &size));
  for (const Layout& layout : layouts) {
    if (!std::equal(layout.label.begin(), layout.label.end(), serialized.begin())) continue;
    write_state(layout, state, algorithm.hash->function.state_size, absorbed, serialized.data());
    context.check(context.deserialize({serialized.data(), size}));
    return hash;
  }
  fail(GPUCRYPT_ERROR_STATE, "with this OpenSSL, {} that began on the GPU cannot be serialized",
       algorithm.name);
}

}  // namespace gpucrypt
