// The C API's authenticated encryption of whole messages.
#include "src/api/boundary.h"
#include "src/crypto/aead/plain_item.h"
#include "src/crypto/aead/run_batch.h"
#include "src/crypto/pages/aead_pages.h"
#include "src/crypto/pages/even_batch.h"
#include "src/crypto/pages/run.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

namespace {

constexpr const char* wrong_tag =
    "the tag is wrong: the data, AAD, nonce or key is not what was sealed";

// Returns how many items were rejected.
size_t run(const Batch& batch, uint8_t* verdicts, const gpucrypt_order* given_order) {
  if (batch.direction() == Direction::decrypt) check_verdicts(verdicts, given_order);
  const Output found =
      Locator().output(verdicts, verdicts == nullptr ? 0 : batch.count(), "the verdicts");
  return run_batch(batch, found,
                   order_for(given_order, MemoryKinds(batch.buffers()).add(found), batch.copied()));
}

// The same for items that the kernels for pages can take.
size_t run(const Algorithm& algorithm, EvenBatch batch, const gpucrypt_order* given_order) {
  PageSet& pages = batch.pages;
  if (pages.job == PageJob::open) check_verdicts(pages.verdicts.extent.data, given_order);
  const MemoryKinds copied = pages.copied().add(batch.key).add(pages.nonces.extent);
  // Unlike those of pages, an item's nonce may be changed as soon as the call returns.
  if (pages.nonces.extent.on_host()) pages.nonces.extent.place = Place::ordinary;
  const Order order = order_for(given_order, pages.buffers(), copied);
  const AeadPages operation(algorithm, fetch_bytes(batch.key, order));
  const size_t rejected = run_pages(operation, pages, order).wrong_tags;
  return order.async ? 0 : rejected;
}

gpucrypt_status run_one(const char* aead, Direction direction, const gpucrypt_aead_item* item,
                        uint8_t* verdict, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    check_batch(&required(item, "the item"), 1, order);
    const auto plain = verdict == nullptr && order == nullptr
                           ? as_plain_item(algorithm, direction, *item)
                           : std::nullopt;
    const bool is_right = plain ? run_alone(algorithm, direction, *plain, {})
                                : run(Batch(algorithm, direction, {item, 1}), verdict, order) == 0;
    if (!is_right) fail(GPUCRYPT_ERROR_AUTHENTICATION, "{}", wrong_tag);
  });
}

gpucrypt_status run_many(const char* aead, Direction direction, const gpucrypt_aead_item* items,
                         size_t count, uint8_t* verdicts, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    check_batch(items, count, order);
    if (count == 0) return;
    const PageJob job = direction == Direction::encrypt ? PageJob::seal : PageJob::open;
    const auto even = as_even_batch(algorithm, job, {items, count}, verdicts);
    const size_t rejected = even
                                ? run(algorithm, *even, order)
                                : run(Batch(algorithm, direction, {items, count}), verdicts, order);
    if (rejected != 0) {
      fail(GPUCRYPT_ERROR_AUTHENTICATION, "the tag is wrong in {} of {} items", rejected, count);
    }
  });
}

}  // namespace

gpucrypt_status gpucrypt_seal(const char* aead, const gpucrypt_aead_item* item,
                              const gpucrypt_order* order) {
  return run_one(aead, Direction::encrypt, item, nullptr, order);
}

gpucrypt_status gpucrypt_open(const char* aead, const gpucrypt_aead_item* item, uint8_t* verdict,
                              const gpucrypt_order* order) {
  return run_one(aead, Direction::decrypt, item, verdict, order);
}

gpucrypt_status gpucrypt_seal_batch(const char* aead, const gpucrypt_aead_item* items, size_t count,
                                    const gpucrypt_order* order) {
  return run_many(aead, Direction::encrypt, items, count, nullptr, order);
}

gpucrypt_status gpucrypt_open_batch(const char* aead, const gpucrypt_aead_item* items, size_t count,
                                    uint8_t* verdicts, const gpucrypt_order* order) {
  return run_many(aead, Direction::decrypt, items, count, verdicts, order);
}
