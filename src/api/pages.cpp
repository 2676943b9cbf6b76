// The C API's key objects and pages.
#include "src/api/boundary.h"
#include "src/crypto/pages/aead_pages.h"
#include "src/crypto/pages/hash_pages.h"
#include "src/crypto/pages/run.h"
#include "src/runtime/memory/copy.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_key {
  AeadPages operation;
};

namespace {

void run(const PageOperation& operation, PageJob job, const gpucrypt_pages* given,
         const gpucrypt_order* given_order) {
  check_batch(&required(given, "the description of the pages"), 1, given_order);
  if (given->count == 0) return;
  if (job == PageJob::open) check_verdicts(given->verdicts, given_order);
  const PageSet pages = PageSet::check(*given, job, operation.algorithm().digest_size);
  const Order order = order_for(given_order, pages.buffers(), pages.copied());
  const PageErrors errors = run_pages(operation, pages, order);
  if (errors.bad_index) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the index has an entry outside 0 to {}", given->index_rows - 1);
  }
  if (errors.wrong_tags != 0 && !order.async) {
    fail(GPUCRYPT_ERROR_AUTHENTICATION, "the tag is wrong in {} of {} pages", errors.wrong_tags,
         pages.count);
  }
}

}  // namespace

gpucrypt_status gpucrypt_key_new(gpucrypt_key** key, const char* aead, const void* secret,
                                 size_t secret_size, const gpucrypt_order* order) {
  return guarded([&] {
    required(key, "the result") = nullptr;
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    check_key_size(algorithm, secret_size);
    const Input given = Locator().input(secret, secret_size, "the secret");
    // Calls on GPU memory follow the default stream, which may still be writing a pinned secret.
    constexpr gpucrypt_order on_default_stream{};
    if (order == nullptr && given.place == Place::pinned) order = &on_default_stream;
    const Order when = order_for(order, {}, MemoryKinds().add(given));
    *key = new gpucrypt_key{{algorithm, fetch_bytes(given, when)}};
  });
}

void gpucrypt_key_free(gpucrypt_key* key) { delete key; }

gpucrypt_status gpucrypt_seal_pages(const gpucrypt_key* key, const gpucrypt_pages* pages,
                                    const gpucrypt_order* order) {
  return guarded([&] { run(required(key, "the key").operation, PageJob::seal, pages, order); });
}

gpucrypt_status gpucrypt_open_pages(const gpucrypt_key* key, const gpucrypt_pages* pages,
                                    const gpucrypt_order* order) {
  return guarded([&] { run(required(key, "the key").operation, PageJob::open, pages, order); });
}

gpucrypt_status gpucrypt_digest_pages(const char* hash, const gpucrypt_pages* pages,
                                      const gpucrypt_order* order) {
  return guarded([&] {
    run(HashPages(algorithm_named(hash, GPUCRYPT_KIND_HASH)), PageJob::digest, pages, order);
  });
}
