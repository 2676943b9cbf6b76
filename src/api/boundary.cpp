#include "src/api/boundary.h"

#include <cstdio>

#include "src/crypto/cpu/implementation.h"
#include "src/runtime/memory/copy.h"

namespace gpucrypt::api {
namespace {

// No destructor, so that it outlasts exit handlers.
thread_local char last_error[512];

}  // namespace

gpucrypt_status record_failure(gpucrypt_status status, const char* cause) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return status;
}

const Algorithm& algorithm_named(const char* name, gpucrypt_kind kind) {
  const Algorithm* algorithm = find_algorithm(&required(name, "the algorithm's name"));
  if (algorithm == nullptr)
    fail(GPUCRYPT_ERROR_ALGORITHM, "there is no algorithm {}", in_quotes(name));
  if (algorithm->kind() != kind) {
    constexpr const char* kinds[] = {"", "a cipher without authentication", "an AEAD", "a hash"};
    fail(GPUCRYPT_ERROR_ALGORITHM, "{} is {}, but this call takes {}", algorithm->name,
         kinds[algorithm->kind()], kinds[kind]);
  }
  if (!is_available(*algorithm))
    fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm->name);
  return *algorithm;
}

Order order_for(const gpucrypt_order* order, const MemoryKinds& buffers) {
  if (order == nullptr) return {};
  if ((order->flags & ~GPUCRYPT_ASYNC) != 0) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the order has unknown flags: {}", order->flags);
  }
  // Ordinary memory and the default stream give no sign that CUDA is in use at all.
  const bool reachable = buffers.pinned || buffers.on_gpu();
  return {.follow = reachable || order->stream != nullptr,
          .stream = order->stream,
          .async = (order->flags & GPUCRYPT_ASYNC) != 0 && reachable && !buffers.ordinary};
}

void check_apart(const Input& in, const Input& out) {
  if (overlap_partly(in, out)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the input and the output overlap without being the same");
  }
}

void check_batch(const void* items, size_t count) {
  if (count > GPUCRYPT_MAX_BATCH) {
    fail(GPUCRYPT_ERROR_LENGTH, "a batch has at most {} items, not {}", GPUCRYPT_MAX_BATCH, count);
  }
  if (count != 0 && items == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "the batch's array is null");
  if (count != 0 && !Locator().input(items, 1, "the batch's array").on_host()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the batch's array must be in host memory");
  }
}

Direction direction_of(gpucrypt_direction direction) {
  const auto number = static_cast<int>(direction);
  if (number != GPUCRYPT_ENCRYPT && number != GPUCRYPT_DECRYPT) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the direction must be GPUCRYPT_ENCRYPT or GPUCRYPT_DECRYPT");
  }
  return number == GPUCRYPT_ENCRYPT ? Direction::encrypt : Direction::decrypt;
}

SecretBytes fetch_argument(Locator& locator, const void* data, size_t size, const char* what,
                           const gpucrypt_order* order) {
  const Input found = locator.input(data, size, what);
  return fetch_bytes(found, order_for(order, MemoryKinds().add(found)));
}

}  // namespace gpucrypt::api

const char* gpucrypt_last_error() { return gpucrypt::api::last_error; }

const char* gpucrypt_status_text(gpucrypt_status status) {
  static constexpr const char* texts[] = {
      "success",          "bad argument",          "unknown or unsuitable algorithm",
      "bad key",          "bad IV or nonce",       "bad length",
      "bad padding",      "authentication failed", "bad setting",
      "no usable GPU",    "the GPU failed",        "out of memory",
      "wrong state",      "malformed input",       "internal error",
      "the reader failed"};
  const auto index = static_cast<size_t>(status);
  return index < std::size(texts) ? texts[index] : "unknown status";
}
