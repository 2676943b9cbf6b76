#include "src/crypto/signature/slh_dsa/on_cpu.h"

#include <openssl/sha.h>

#include "kernels/hashes/sha2.h"
#include "kernels/hashes/shake_vectors.h"
#include "kernels/signatures/slh_dsa/stages.h"
#include "src/base/cores.h"
#include "src/base/error.h"
#include "src/base/thread_pool.h"

namespace gpucrypt::slh_dsa {
namespace {

using namespace kernels::slh_dsa;

// OpenSSL's block functions use the CPU's SHA instructions.
template <class Family, class Context, void Transform(Context*, const unsigned char*)>
struct OpenSslCompression {
  using State = typename kernels::Sha2Compression<Family>::State;
  using Block = typename kernels::Sha2Compression<Family>::Block;

  static void compress(State& state, Block& block) {
    Context context;
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < 8; ++i) context.h[i] = Family::get(state.words, i);
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < Block::count; ++i) block[i] = kernels::byte_swap(block[i]);
    Transform(&context, reinterpret_cast<const uint8_t*>(&block));
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < 8; ++i) Family::set(state.words, i, context.h[i]);
  }
};

using Sha256 =
    kernels::MerkleDamgard<OpenSslCompression<kernels::Sha256Words, SHA256_CTX, SHA256_Transform>>;
using Sha512 =
    kernels::MerkleDamgard<OpenSslCompression<kernels::Sha512Words, SHA512_CTX, SHA512_Transform>>;

struct OneThread {
  static constexpr unsigned width = kernels::VectorShake256::width;

  template <class Body>
  static void for_each(uint32_t count, const Body& body) {
    for (uint32_t i = 0; i < count; ++i) body(i);
  }

  uint32_t* levels() const { return buffer; }

  uint32_t* buffer;
};

template <class Suite>
[[gnu::noinline]] void run_tile(const StageParams& params, uint32_t tile) {
  // It is too large for the stack of an OpenSSL job.
  const auto levels = std::make_unique_for_overwrite<uint32_t[]>(level_buffer_words<Suite>);
  Tile<Suite, OneThread>::run(params, tile, {levels.get()});
}

// Clears what the last call left on the stack: seeds, and the values of chains.
[[gnu::noinline]] void wipe_stack() {
  uint8_t used[8192];
  wipe(used, sizeof used);
}

template <unsigned NodeWords, class Sha2ForNodes>
auto tile_runner(bool is_sha2) {
  return is_sha2 ? run_tile<Suite<NodeWords, Sha256, Sha2ForNodes>>
                 : run_tile<Suite<NodeWords, kernels::VectorShake256>>;
}

auto tile_runner(const Parameters& parameters) {
  if (parameters.shape.node_words == 4) return tile_runner<4, Sha256>(parameters.is_sha2);
  if (parameters.shape.node_words == 6) return tile_runner<6, Sha512>(parameters.is_sha2);
  return tile_runner<8, Sha512>(parameters.is_sha2);
}

}  // namespace

void run_on_cpu(Job& job, unsigned threads) {
  const Shape& shape = job.parameters().shape;
  const Layout layout(shape);
  SecretVector<Pass> passes(shape.signs() ? guarded_passes : 1);
  job.prepare(passes);
  const size_t words_each = layout.words + shape.output_words();
  SecretVector<uint32_t> memory(passes.size() * words_each);
  for (size_t i = 0; i < passes.size(); ++i) {
    passes[i].scratch = &memory[i * words_each];
    passes[i].output = passes[i].scratch + layout.words;
  }

  const auto run = tile_runner(job.parameters());
  for (const Stage stage : stages) {
    const StageParams params = {shape, layout, stage, static_cast<uint32_t>(passes.size()),
                                passes.data()};
    parallel_for(params.tiles(), stage == Stage::output ? 1 : threads, [&](size_t tile) {
      run(params, tile);
      wipe_stack();
    });
  }
  if (!job.release(passes.front().output, passes.back().output)) {
    fail(GPUCRYPT_ERROR_INTERNAL, "two computations of an SLH-DSA signature on the CPU differ");
  }
}

// With both passes, one thread of an EPYC measures 1.1 to 1.3: for SHA-2 with or without its SHA
// instructions, and for SHAKE with AVX2. With only SSE2, SHAKE measures 0.6.
bool keeps_up_with_openssl(const Parameters& parameters) {
  return parameters.is_sha2 || kernels::VectorShake256::has_wide_vectors();
}

double speedup_on_cpu(const Parameters& parameters, unsigned threads) {
  const double on_one_thread = keeps_up_with_openssl(parameters) ? 0.95 : 0.35;
  // Each further core may be only the second thread of a real one.
  static const unsigned cores = core_count();
  const unsigned used = std::clamp(threads, 1U, cores);
  return on_one_thread * (used == 1 ? 1 : 0.6 * used);
}

}  // namespace gpucrypt::slh_dsa
