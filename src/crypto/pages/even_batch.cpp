#include "src/crypto/pages/even_batch.h"

#include <bit>
#include <cstring>

#include "src/base/thread_pool.h"
#include "src/crypto/batch/check.h"

namespace gpucrypt {
namespace {

// With fewer, sending the key ahead costs more than describing the items.
constexpr size_t fewest_items = 512;

// Reading the array is all that the host does, and one core reads this many while others wake.
constexpr size_t items_for_a_thread = 16384;

// An item's fields are all addresses or sizes.
using Fields = std::array<uintptr_t, sizeof(gpucrypt_aead_item) / sizeof(uintptr_t)>;

uintptr_t field_of(const gpucrypt_aead_item& item, size_t number) {
  uintptr_t field = 0;
  std::memcpy(&field, reinterpret_cast<const uint8_t*>(&item) + number * sizeof field,
              sizeof field);
  return field;
}

Fields step_between(const gpucrypt_aead_item& first, const gpucrypt_aead_item& second) {
  Fields step;
  for (size_t i = 0; i < step.size(); ++i) step[i] = field_of(second, i) - field_of(first, i);
  return step;
}

bool all_follow_by(std::span<const gpucrypt_aead_item> items, const Fields step) {
  uintptr_t error = 0;
  for (size_t i = 1; i < items.size() && error == 0; ++i) {
#pragma GCC unroll 16
    for (size_t n = 0; n < step.size(); ++n) {
      error |= field_of(items[i], n) - field_of(items[i - 1], n) - step[n];
    }
  }
  return error == 0;
}

bool are_evenly_spaced(std::span<const gpucrypt_aead_item> items, const Fields& step) {
  std::atomic<bool> even{true};
  const size_t parts = kernels::divide_up(items.size() - 1, items_for_a_thread);
  parallel_for(parts, settings().threads, [&](size_t part) {
    const auto rest = items.subspan(part * items_for_a_thread);
    if (!all_follow_by(rest.first(std::min(rest.size(), items_for_a_thread + 1)), step))
      even = false;
  });
  return even;
}

}  // namespace

std::optional<EvenBatch> as_even_batch(const Algorithm& algorithm, PageJob job,
                                       std::span<const gpucrypt_aead_item> items,
                                       uint8_t* verdicts) {
  if (items.size() < fewest_items) return std::nullopt;
  const gpucrypt_aead_item& first = items[0];
  const Fields fields = step_between(first, items[1]);
  const auto step = std::bit_cast<gpucrypt_aead_item>(fields);
  const bool alike = step.key == nullptr && (step.key_size | step.nonce_size | step.aad_size |
                                             step.size | step.tag_size) == 0;
  // To pages, a stride of 0 means back to back.
  const bool advance = step.in != nullptr && step.out != nullptr && step.nonce != nullptr &&
                       step.tag != nullptr && (step.aad != nullptr || first.aad_size == 0);
  if (!alike || !advance || first.key_size != algorithm.key_size ||
      first.nonce_size != usual_nonce_size || first.tag_size != full_tag_size) {
    return std::nullopt;
  }
  std::optional<EvenBatch> batch;
  const bool right = attempt([&] {
    batch = {Locator().input(first.key, first.key_size, "the key"),
             PageSet::check({.count = items.size(),
                             .page_size = first.size,
                             .in = first.in,
                             .in_stride = address_of(step.in),
                             .out = first.out,
                             .out_stride = address_of(step.out),
                             .nonces = first.nonce,
                             .nonce_stride = address_of(step.nonce),
                             .tags = first.tag,
                             .tag_stride = address_of(step.tag),
                             .aad = first.aad,
                             .aad_size = first.aad_size,
                             .aad_stride = address_of(step.aad),
                             .verdicts = verdicts,
                             .index = nullptr,
                             .index_size = 0,
                             .index_rows = 0},
                            job)};
    batch->pages.bulk().add(batch->key);  // throws for two devices
  });
  if (!right || batch->pages.bulk().ordinary) return std::nullopt;
  const PageSet& pages = batch->pages;
  for (const PageArray* written : {&pages.out, &pages.tags, &pages.verdicts}) {
    if (overlap(written->extent, array_of(items)) || overlap(written->extent, batch->key)) {
      return std::nullopt;
    }
  }
  return are_evenly_spaced(items, fields) ? batch : std::nullopt;
}

}  // namespace gpucrypt
