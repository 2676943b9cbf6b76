#include "kernels/utility/utility.h"

#include "kernels/modes/chained.h"

namespace gpucrypt::kernels {

struct CopySpan {
  using Params = Span;
  static constexpr unsigned threads = 512;
  static constexpr unsigned blocks_per_sm = 3;
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN static void run(const Span& span) {
    const Units units(span);
    const uint32_t stride = block_count() * threads;
    for (uint32_t i = block_index() * threads + thread_index(); i < units.count();
         i += 2 * stride) {
      const Unit first = units.load(i);
      const Unit second = units.load(i + stride);
      units.store(i, first);
      units.store(i + stride, second);
    }
  }
};

struct SaveBoundaries {
  using Params = BoundaryParams;
  static constexpr unsigned threads = 128;
  static constexpr unsigned blocks_per_sm = 1;
  static constexpr unsigned shared_bytes = 0;

  GPUCRYPT_FN static void run(const BoundaryParams& params) {
    const Units units(params.span);
    for (uint32_t warp = block_index() * threads + thread_index(); warp < params.warps;
         warp += block_count() * threads) {
      const Range run = chained_run(units, warp, params.warps);
      if (run.begin != 0) params.boundaries[warp] = units.load(run.begin - 1);
    }
  }
};

GPUCRYPT_KERNEL(copy_span, CopySpan);
GPUCRYPT_KERNEL(save_boundaries, SaveBoundaries);

}  // namespace gpucrypt::kernels
