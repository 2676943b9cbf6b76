#include "src/cli/workload/workload.h"

#include <algorithm>

namespace gpucrypt::cli {
namespace {

constexpr size_t smallest_sector = 16;
constexpr size_t largest_sector = 16 << 20;

size_t whole_units(size_t size, size_t unit) { return std::max(size - size % unit, unit); }

}  // namespace

bool Workload::is_possible() const {
  if (messages() > GPUCRYPT_MAX_BATCH) return false;
  if (is_hash()) return direction == GPUCRYPT_ENCRYPT && shape != Shape::one_key;
  if (has_one_key()) return is_aead();
  if (shape == Shape::rows) return false;
  if (has_sectors()) {
    return (shape == Shape::call || is_batch()) && item >= smallest_sector &&
           item <= largest_sector;
  }
  return !is_batch() || is_aead() || (has_cbc_batches() && direction == GPUCRYPT_ENCRYPT);
}

Workload Workload::resized(size_t wanted) const {
  return make_workload(*algorithm, direction, shape,
                       shape == Shape::call ? wanted : std::max(wanted, item), item);
}

Workload make_workload(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction,
                       Shape shape, size_t size, size_t item) {
  const size_t block = algorithm.kind == GPUCRYPT_KIND_CIPHER ? algorithm.block_size : 1;
  item = whole_units(shape == Shape::call ? size : std::min(item, size), block);
  return {&algorithm, direction, shape, whole_units(size, item), item};
}

}  // namespace gpucrypt::cli
