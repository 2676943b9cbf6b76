#include "src/cli/workload/page_call.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

template <class T>
const void* copy_to(MemoryBlock& block, gpucrypt_place place, const std::vector<T>& items) {
  const size_t size = items.size() * sizeof(T);
  block = MemoryBlock(size, place);
  uint8_t* placed = block.first(size).data();
  check(gpucrypt_copy(items.data(), placed, size, nullptr));
  return placed;
}

}  // namespace

PageCall::PageCall(const Workload& work, const gpucrypt_pages& buffers, gpucrypt_place place,
                   const uint8_t* key, const uint8_t* nonce_material)
    : work_(work), pages_(buffers) {
  const gpucrypt_algorithm& algorithm = *work.algorithm;
  pages_.count = work.items();
  pages_.page_size = work.item;
  if (work.shape == Shape::indexed) {
    index_.resize(pages_.count);
    std::iota(index_.begin(), index_.end(), 0);
    std::shuffle(index_.begin(), index_.end(), std::mt19937_64(pages_.count));
    pages_.index = copy_to(placed_index_, place, index_);
    pages_.index_size = sizeof index_[0];
    pages_.index_rows = pages_.count;
  }
  if (work.is_hash()) return;
  std::vector<uint8_t> nonces(pages_.count * algorithm.iv_size);
  for (size_t i = 0; i < pages_.count; ++i) {
    std::copy_n(nonce_material + i, algorithm.iv_size, &nonces[i * algorithm.iv_size]);
  }
  pages_.nonces = copy_to(placed_nonces_, place, nonces);
  gpucrypt_key* made = nullptr;
  check(gpucrypt_key_new(&made, algorithm.name, key, algorithm.key_size, nullptr));
  key_.reset(made);
}

void PageCall::run(const gpucrypt_order* order) const {
  if (work_.is_hash()) return check(gpucrypt_digest_pages(work_.algorithm->name, &pages_, order));
  const auto call = work_.direction == GPUCRYPT_ENCRYPT ? gpucrypt_seal_pages : gpucrypt_open_pages;
  check(call(key_.get(), &pages_, order));
}

// Sealing twice with one key and nonce gives the input back.
void PageCall::make_tags() const {
  gpucrypt_pages sealing = pages_;
  sealing.index = nullptr;
  check(gpucrypt_seal_pages(key_.get(), &sealing, nullptr));
  sealing.in = sealing.out;
  check(gpucrypt_seal_pages(key_.get(), &sealing, nullptr));
}

}  // namespace gpucrypt::cli
