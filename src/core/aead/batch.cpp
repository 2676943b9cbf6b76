#include "src/core/aead/batch.h"

#include "src/core/aead/batch_work.h"
#include "src/core/aead/whole_work.h"
#include "src/core/monitor.h"

namespace gpucrypt {
namespace {

bool have_like_sizes(const gpucrypt_aead_item& a, const gpucrypt_aead_item& b) {
  return ((a.key_size ^ b.key_size) | (a.nonce_size ^ b.nonce_size) | (a.aad_size ^ b.aad_size) |
          (a.tag_size ^ b.tag_size)) == 0;
}

}  // namespace

Batch::Batch(const Algorithm& algorithm, Direction direction,
             std::span<const gpucrypt_aead_item> items)
    : algorithm_(algorithm),
      direction_(direction),
      items_(items),
      largest_staged_(
          std::max({effective_buffer_size(), settings().memory_limit / 64, small_aad})) {}

void Batch::check_from(size_t index) {
  const Places places = check_in_full(index);
  sizes_differ_ |= !have_like_sizes(items_[index], items_[0]);
  places_.append(places, 1 + pass_like_items(index, places));
}

// Counts the items after `model` that are right and lie where it does, and so change no footprint.
// Most are like this, and the GPU waits meanwhile.
size_t Batch::pass_like_items(size_t model, const Places& places) {
  const gpucrypt_aead_item first = items_[model];
  if (first.size == 0 || first.aad_size > small_aad) return 0;
  const auto around = [&](const Locator& locator, unsigned kind) {
    return locator.latest_in(static_cast<Place>(places[kind]));
  };
  const device::Location known[] = {around(keys_, 0),   around(nonces_, 1),  around(aads_, 2),
                                    around(inputs_, 3), around(outputs_, 4), around(tags_, 5)};
  const size_t largest = largest_staged_ - first.aad_size;
  const uintptr_t alignment_bits = bulk_.pinned ? kernels::unit_size - 1 : 0;
  size_t payload = 0;
  size_t longest = longest_;
  size_t index = model + 1;
  for (; index < count(); ++index) {
    const gpucrypt_aead_item& item = items_[index];
    const gpucrypt_aead_item& last = items_[index - 1];
    const auto is_apart = [&](const void* data, size_t size) {
      return are_apart(data, size, item.out, item.size);
    };
    const auto is_right = [&](unsigned kind, const void* data, size_t size) {
      return holds(known[kind], data, size) && is_apart(data, size);
    };
    const uintptr_t moved = (address_of(item.in) ^ address_of(first.in)) |
                            (address_of(item.out) ^ address_of(first.out));
    const bool passes = have_like_sizes(item, first) && item.size != 0 && item.size <= largest &&
                        (moved & alignment_bits) == 0 && is_right(0, item.key, first.key_size) &&
                        is_right(1, item.nonce, first.nonce_size) &&
                        (first.aad_size == 0 || is_right(2, item.aad, first.aad_size)) &&
                        holds(known[3], item.in, item.size) &&
                        (item.in == item.out || is_apart(item.in, item.size)) &&
                        holds(known[4], item.out, item.size) && is_apart(last.out, last.size) &&
                        is_right(5, item.tag, first.tag_size);
    if (!passes) break;
    payload += item.size;
    longest = std::max(longest, item.size);
  }
  payload_ += payload;
  longest_ = longest;
  return index - model - 1;
}

Batch::Places Batch::check_in_full(size_t index) {
  const gpucrypt_aead_item& given = items_[index];
  if (given.key_size != algorithm_.key_size) check_key_size(algorithm_, given.key_size);
  if (given.nonce_size != usual_nonce_size) check_nonce_size(algorithm_, given.nonce_size);
  if (given.tag_size != full_tag_size) check_tag_size(algorithm_, given.tag_size);
  check_message_length(algorithm_, 0, given.size);
  const Input key = keys_.input(given.key, given.key_size, "the key");
  const Input nonce = nonces_.input(given.nonce, given.nonce_size, "the nonce");
  const Input aad =
      given.aad_size == 0 ? Input{} : aads_.input(given.aad, given.aad_size, "the AAD");
  const Input in = inputs_.input(given.in, given.size, "the input");
  const Input out = outputs_.input(given.out, given.size, "the output");
  const Input tag = tags_.input(given.tag, given.tag_size, "the tag");

  const auto keep_apart = [&out](const Input& buffer, const char* what) {
    if (overlap(buffer, out)) fail(GPUCRYPT_ERROR_ARGUMENT, "the output overlaps ", what);
  };
  if (in.data != out.data) keep_apart(in, "the input without being the same");
  keep_apart(key, "the key");
  keep_apart(nonce, "the nonce");
  keep_apart(aad, "the AAD");
  keep_apart(tag, "the tag");
  // Comparing all pairs would cost more than the batch, but neighbours show a wrong stride.
  if (index != 0)
    keep_apart(input(items_[index - 1].out, items_[index - 1].size, 0), "the last item's");

  if (!key.on_host()) buffers_.add(key);
  if (!nonce.on_host()) buffers_.add(nonce);
  buffers_.add(aad).add(in).add(out).add(tag);
  bulk_.add(in).add(out);
  if (aad.size > small_aad) bulk_.add(aad);
  payload_ += in.size;
  longest_ = std::max(longest_, in.size);
  if ((in.on_host() || out.on_host() ? in.size : 0) + (aad.on_host() ? aad.size : 0) >
      largest_staged_) {
    oversized_.push_back(index);
  }
  const auto place = [](const Input& buffer) { return static_cast<uint8_t>(buffer.place); };
  return {place(key), place(nonce), place(aad), place(in), place(out), place(tag)};
}

size_t Batch::run(const Output& verdicts, const Order& order) const {
  for (size_t i = 0; verdicts.size != 0 && i < count(); ++i) {
    if (items_[i].size != 0 &&
        !are_apart(verdicts.data, verdicts.size, items_[i].out, items_[i].size)) {
      fail(GPUCRYPT_ERROR_ARGUMENT, "the verdicts overlap the output of item ", i);
    }
  }
  if (order.async) {
    enqueue(verdicts, order);
    return 0;
  }
  std::vector<uint8_t> found(direction_ == Direction::decrypt ? count() : 0);
  run_blocking({found.data(), found.size()}, order);
  if (verdicts.size != 0) copy_bytes({found.data(), found.size()}, verdicts, order);
  return std::count(found.begin(), found.end(), 0);
}

void Batch::enqueue(const Output& verdicts, const Order& order) const {
  const Footprint footprint = Footprint(buffers_).add(verdicts);
  Route route({.algorithm = algorithm_, .size = payload_, .footprint = footprint, .order = order});
  if (count() == 1 && WholeWork::suits((*this)[0])) {
    WholeWork work(algorithm_, direction_, (*this)[0], verdicts, footprint);
    return route.run(work);
  }
  BatchWork work(*this, verdicts, {}, payload_, footprint);
  route.run(work);
}

void Batch::run_blocking(const Output& verdicts, const Order& order) const {
  const auto run_item = [&](size_t index) {
    const bool right = run_alone(algorithm_, direction_, (*this)[index], order);
    if (verdicts.size != 0) verdicts.data[index] = right ? 1 : 0;
  };
  if (count() == 1) return run_item(0);

  size_t payload = payload_;
  for (const uint32_t index : oversized_) payload -= items_[index].size;
  Footprint footprint = bulk_;
  footprint.gpu = buffers_.gpu;
  Route route({.algorithm = algorithm_, .size = payload, .footprint = footprint, .order = order});
  BatchWork work(*this, verdicts, oversized_, payload, footprint);
  try {
    route.run(work);
    for (const uint32_t index : oversized_) run_item(index);
  } catch (const std::exception&) {
    for (size_t i = 0; i < verdicts.size; ++i) withdraw_output((*this)[i], order);
    throw;
  }
}

}  // namespace gpucrypt
