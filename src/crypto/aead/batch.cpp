#include "src/crypto/aead/batch.h"

#include "src/crypto/batch/check.h"
#include "src/crypto/batch/per_item.h"
#include "src/runtime/report/monitor.h"

namespace gpucrypt {
namespace {

using Given = gpucrypt_aead_item;
using Use = BatchField::Use;

bool have_like_sizes(const Given& a, const Given& b) {
  return ((a.key_size ^ b.key_size) | (a.nonce_size ^ b.nonce_size) | (a.aad_size ^ b.aad_size) |
          (a.tag_size ^ b.tag_size)) == 0;
}

}  // namespace

Batch::Batch(const Algorithm& algorithm, Direction direction, std::span<const Given> items)
    : algorithm_(algorithm),
      direction_(direction),
      items_(items),
      fields_{{{"the input", Use::read, items, &Given::in, &Given::size},
               {"the output", Use::written, items, &Given::out, &Given::size},
               {"the key", Use::read, items, &Given::key, &Given::key_size},
               {"the nonce", Use::read, items, &Given::nonce, &Given::nonce_size},
               {"the AAD", Use::read, items, &Given::aad, &Given::aad_size},
               {"the tag", direction == Direction::encrypt ? Use::written : Use::read, items,
                &Given::tag, &Given::tag_size}}} {
  check_items(fields_, array_of(items),
              [this](size_t first, size_t end) { check_sizes(first, end); });
  for (const BatchField& field : fields_) is_uniform_ &= field.is_in_one_place();
  for (const Kind kind : {inputs, outputs}) fields_[kind].add_to(bulk_);
  buffers_ = bulk_;
  for (const Kind kind : {aads, tags}) fields_[kind].add_to(buffers_);
  for (const Kind kind : {keys, nonces}) buffers_.add(fields_[kind].on_gpu());
  find_large_buffers();
}

MemoryKinds Batch::copied() const {
  MemoryKinds found;
  for (const Kind kind : {keys, nonces}) fields_[kind].add_to(found);
  return found;
}

void Batch::check_sizes(size_t first, size_t end) {
  const Given model = items_[0];
  const uint64_t longest_message = algorithm_.aead->longest_message;
  for_each_item(first, end, count(), [&](size_t i) {
    const Given& item = items_[i];
    if (i == 0 || !have_like_sizes(item, model) || item.size > longest_message) [[unlikely]] {
      check_sizes_of(algorithm_, item);
      longest_aad_ = std::max(longest_aad_, item.aad_size);
      is_uniform_ &= i == 0;
    }
  });
}

void Batch::find_large_buffers() {
  const size_t largest_staged =
      std::max({effective_buffer_size(), settings().memory_limit / 64, small_aad});
  const size_t longest_on_host = bulk_.ordinary || bulk_.pinned ? longest() : 0;
  if (longest_aad_ <= small_aad && longest_on_host + longest_aad_ <= largest_staged) return;
  for (size_t i = 0; i < count(); ++i) {
    const Item item = (*this)[i];
    if (item.aad.size > small_aad) bulk_.add(item.aad);
    const size_t data = item.in.on_host() || item.out.on_host() ? item.in.size : 0;
    if (data + (item.aad.on_host() ? item.aad.size : 0) > largest_staged) oversized_.push_back(i);
  }
}

void Batch::check_verdicts(const Output& verdicts) const {
  check_results(fields_, array_of(items_), verdicts, "the verdicts");
}

}  // namespace gpucrypt
