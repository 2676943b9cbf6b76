// The C API's authenticated encryption of whole messages.
#include "src/api/boundary.h"
#include "src/crypto/aead/batch.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

namespace {

constexpr const char* wrong_tag =
    "the tag is wrong: the data, AAD, nonce or key is not what was sealed";

// Returns how many items were rejected.
size_t run(const Batch& batch, uint8_t* verdicts, const gpucrypt_order* given_order) {
  const bool opening = batch.direction() == Direction::decrypt;
  if (opening && verdicts == nullptr && given_order != nullptr &&
      (given_order->flags & GPUCRYPT_ASYNC) != 0) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "an asynchronous call needs a place for its verdicts");
  }
  const Output found =
      Locator().output(verdicts, verdicts == nullptr ? 0 : batch.count(), "the verdicts");
  return batch.run(found,
                   order_for(given_order, MemoryKinds(batch.buffers()).add(found), batch.copied()));
}

gpucrypt_status run_one(const char* aead, Direction direction, const gpucrypt_aead_item* item,
                        uint8_t* verdict, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    check_batch(&required(item, "the item"), 1, order);
    const Batch batch(algorithm, direction, {item, 1});
    if (run(batch, verdict, order) != 0) fail(GPUCRYPT_ERROR_AUTHENTICATION, "{}", wrong_tag);
  });
}

gpucrypt_status run_many(const char* aead, Direction direction, const gpucrypt_aead_item* items,
                         size_t count, uint8_t* verdicts, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    check_batch(items, count, order);
    if (count == 0) return;
    const Batch batch(algorithm, direction, {items, count});
    if (const size_t rejected = run(batch, verdicts, order); rejected != 0) {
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
