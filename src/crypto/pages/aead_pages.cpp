#include "src/crypto/pages/aead_pages.h"

#include <bit>
#include <utility>

#include "src/crypto/aead/item.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

using kernels::divide_up;
using kernels::unit_size;
using kernels::warp_size;

// A page's fixed costs are about those of two turns of its team, which this many turns make small.
constexpr size_t turns_wanted = 64;

// A narrower team would use only part of each memory transaction.
constexpr size_t narrowest_team = 4;

// A warp for each of an SM's schedulers.
constexpr size_t warps_to_spread = 4;

Direction direction_of(PageJob job) {
  return job == PageJob::seal ? Direction::encrypt : Direction::decrypt;
}

bool is_aligned(const kernels::Strided& array) {
  return (address_of(array.base) | array.stride) % unit_size == 0;
}

// Divides the pages among `warps`. A lane takes `lane_units` at a time.
void choose_shape(kernels::AeadPagesParams& params, size_t warps, size_t lane_units,
                  bool over_bus) {
  const size_t count = params.pages.count;
  const size_t units = kernels::units_in(params.pages.size);
  const size_t widest = std::min<size_t>(warp_size, std::bit_ceil(divide_up(units, lane_units)));
  size_t team = std::clamp(std::bit_floor(units / lane_units / turns_wanted),
                           std::min(narrowest_team, widest), widest);
  while (team < widest && (over_bus || count * team < warps * warp_size)) team *= 2;
  const size_t pieces = team == warp_size && count < warps ? 2 * warps / count : 1;
  params.team = team;
  params.piece = round_up(divide_up(units, pieces), kernels::share_step);
  params.pieces = divide_up<size_t>(units, params.piece);
}

}  // namespace

void AeadPages::launch(PageLaunch& launch, PageJob job, const kernels::Pages& pages) const {
  const transfer::Gpu& gpu = launch.gpu();
  const AeadKey::OnDevice& key = key_.on(gpu.shared_device());
  const bool aligned = is_aligned(pages.in) && is_aligned(pages.out);
  const kernels::Kernel& chosen = aligned ? kernel() : *algorithm().aead_kernels->misaligned_pages;
  const kernels::Kernel& variant = gpu.device().variant_of(chosen);
  const size_t most_blocks = size_t{gpu.properties().sms} * variant.blocks_per_sm;
  const size_t block_warps = variant.threads / warp_size;

  kernels::AeadPagesParams params{};
  params.pages = pages;
  params.key = reinterpret_cast<const kernels::ResidentKey*>(key.block->data());
  params.tables = key.tables;
  params.direction = direction_of(job);
  params.aligned = aligned;
  const size_t cipher_block = size_t{1} << algorithm().keystream->mode.counter_shift;
  choose_shape(params, most_blocks * block_warps, cipher_block / unit_size, launch.is_over_bus());

  const size_t tasks = divide_up<size_t>(pages.count, warp_size / params.team) * params.pieces;
  if (params.pieces > 1) {
    params.workspace =
        static_cast<kernels::PieceSum*>(launch.workspace(tasks * sizeof(kernels::PieceSum)));
  }
  launch.keep(key.block);
  // Launches that run side by side each keep to as few blocks as they can fill.
  const size_t blocks = divide_up(tasks, launch.is_alone() ? warps_to_spread : block_warps);
  launch.launch(chosen, std::min(blocks, most_blocks), params);
}

PageRunner AeadPages::on_cpu(PageJob job) const {
  // OpenSSL keeps the first page's key for the others.
  return [job, cipher = std::make_shared<OpenSslAead>(algorithm()),
          key = key_.secret()](const Page& page) mutable {
    return run_on_openssl(
        *cipher, direction_of(job),
        {std::exchange(key, {}), page.nonce, page.aad, page.in, page.out, page.tag});
  };
}

PageRunner AeadPages::one_by_one(PageJob job, const Order& order) const {
  return [this, job, order](const Page& page) {
    return run_alone(algorithm(), direction_of(job),
                     {key_.secret(), page.nonce, page.aad, page.in, page.out, page.tag}, order);
  };
}

std::unique_ptr<PageOperation> AeadPages::sample() const {
  return std::make_unique<AeadPages>(algorithm(), transfer::sample_bytes(algorithm().key_size));
}

}  // namespace gpucrypt
