#include "src/api/boundary.h"

#include <cstdio>

#include "src/crypto/cpu/implementation.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt::api {
namespace {

// No destructor, so that it outlasts exit handlers.
thread_local char last_error[512];

bool is_async(const gpucrypt_order* order) {
  if (order == nullptr) return false;
  if ((order->flags & ~GPUCRYPT_ASYNC) != 0) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the order has unknown flags: {}", order->flags);
  }
  return order->flags == GPUCRYPT_ASYNC;
}

}  // namespace

gpucrypt_status record_failure(gpucrypt_status status, const char* cause) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return status;
}

const Algorithm& algorithm_named(const char* name, gpucrypt_kind kind) {
  const Algorithm* algorithm = find_algorithm(&required(name, "the algorithm's name"));
  if (algorithm == nullptr)
    fail(GPUCRYPT_ERROR_ALGORITHM, "there is no algorithm {}", in_quotes(name));
  if (algorithm->kind != kind) {
    constexpr const char* kinds[] = {"", "a cipher without authentication", "an AEAD", "a hash"};
    fail(GPUCRYPT_ERROR_ALGORITHM, "{} is {}, but this call takes {}", algorithm->name,
         kinds[algorithm->kind], kinds[kind]);
  }
  if (!is_available(*algorithm))
    fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm->name);
  return *algorithm;
}

Order order_for(const gpucrypt_order* given, const MemoryKinds& buffers,
                const MemoryKinds& copied) {
  Order order;
  if (given != nullptr) {
    // The default stream alone is no reason to start a device for ordinary memory.
    const bool reachable = buffers.pinned || buffers.on_gpu();
    order = {.follow = reachable || given->stream != nullptr,
             .stream = given->stream,
             .async = is_async(given) && reachable && !buffers.ordinary};
  }
  const bool may_be_pending =
      copied.pinned || copied.on_gpu() || (copied.ordinary && given != nullptr && !order.async);
  // GPU memory makes a call follow the default stream, and the host may read its pinned buffers.
  const bool follows_unasked = given == nullptr && buffers.on_gpu() && buffers.pinned;
  if (may_be_pending || follows_unasked || (given != nullptr && !order.follow)) {
    wait_for_turn({.follow = given != nullptr, .stream = order.stream},
                  buffers.on_gpu() ? buffers : copied);
  }
  return order;
}

void check_apart(const Input& in, const Input& out) {
  if (overlap_partly(in, out)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the input and the output overlap without being the same");
  }
}

void check_batch(const void* items, size_t count, const gpucrypt_order* order) {
  if (count > GPUCRYPT_MAX_BATCH) {
    fail(GPUCRYPT_ERROR_LENGTH, "a batch has at most {} items, not {}", GPUCRYPT_MAX_BATCH, count);
  }
  if (count == 0) return;
  const Input array = Locator().input(items, 1, "the batch's array");
  if (!array.on_host()) fail(GPUCRYPT_ERROR_ARGUMENT, "the batch's array must be in host memory");
  // With no order, only the array could tell whether the call follows the default stream.
  if (array.place == Place::pinned || (order != nullptr && !is_async(order))) {
    wait_for_stream(order != nullptr ? order->stream : nullptr);
  }
}

void check_verdicts(const uint8_t* verdicts, const gpucrypt_order* order) {
  if (verdicts == nullptr && is_async(order)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "an asynchronous call needs a place for its verdicts");
  }
}

Direction direction_of(gpucrypt_direction direction) {
  const auto number = static_cast<int>(direction);
  if (number != GPUCRYPT_ENCRYPT && number != GPUCRYPT_DECRYPT) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the direction must be GPUCRYPT_ENCRYPT or GPUCRYPT_DECRYPT");
  }
  return number == GPUCRYPT_ENCRYPT ? Direction::encrypt : Direction::decrypt;
}

}  // namespace gpucrypt::api

const char* gpucrypt_last_error() { return gpucrypt::api::last_error; }

const char* gpucrypt_status_text(gpucrypt_status status) {
  static constexpr const char* texts[] = {
      "success",           "bad argument",          "unknown or unsuitable algorithm",
      "bad key",           "bad IV or nonce",       "bad length",
      "bad padding",       "authentication failed", "bad setting",
      "no usable GPU",     "the GPU failed",        "out of memory",
      "wrong state",       "malformed input",       "internal error",
      "the reader failed", "input or output failed"};
  const auto index = static_cast<size_t>(status);
  return index < std::size(texts) ? texts[index] : "unknown status";
}
