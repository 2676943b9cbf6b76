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

// The order for a call on these `buffers`: all that the device reads or writes, small ones too.
// Streaming calls wrap it in blocking().
//
// `copied` is where the keys, IVs and nonces are. The host reads those itself, so this first waits
// for the stream if that may still write them. Read none of them earlier.
Order order_for(const gpucrypt_order* given, const MemoryKinds& buffers,
                const MemoryKinds& copied = {});

// Throws unless `out` is exactly `in` or apart from it.
void check_apart(const Input& in, const Input& out);

// Throws if a batch is too long, or its array is null. Afterwards the array may be read: this waits
// for the stream if that may still write it.
void check_batch(const void* items, size_t count, const gpucrypt_order* order);

// Throws if an asynchronous call that opens has nowhere to say how that went.
void check_verdicts(const uint8_t* verdicts, const gpucrypt_order* order);

// Throws if it is neither direction.
Direction direction_of(gpucrypt_direction direction);

}  // namespace gpucrypt::api
