// What every function of the C API does first and last.
#pragma once

#include "src/base/secret.h"
#include "src/crypto/cipher/position.h"
#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/report/exit_report.h"

namespace gpucrypt::api {

gpucrypt_status record_failure(gpucrypt_status status, const char* cause) noexcept;

// Turns an exception into a code and gpucrypt_last_error().
template <class Body>
gpucrypt_status guarded(Body&& body) noexcept {
  report_at_exit();
  return catching([&] { return body(), GPUCRYPT_OK; }, record_failure);
}

template <class T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "{} is null", what);
  return *pointer;
}

// The available algorithm of this kind that has this name.
const Algorithm& algorithm_named(const char* name, gpucrypt_kind kind);

// The order for a call on these buffers: all that the device reads or writes, small ones too.
// Streaming calls wrap it in blocking().
Order order_for(const gpucrypt_order* order, const MemoryKinds& buffers);

// Throws unless `out` is exactly `in` or apart from it.
void check_apart(const Input& in, const Input& out);

// Throws if a batch is too long, or its array is null.
void check_batch(const void* items, size_t count);

// Throws if it is neither direction.
Direction direction_of(gpucrypt_direction direction);

// A host copy of a key or IV that may be anywhere. The caller has checked its size.
SecretBytes fetch_argument(Locator& locator, const void* data, size_t size, const char* what,
                           const gpucrypt_order* order);

}  // namespace gpucrypt::api
